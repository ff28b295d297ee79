// The page, what Weir makes of it, and why.
import { h } from "../lib/dom.js";
import { hostAndPath, percent } from "../lib/format.js";
import { actionBadge, facts, wholeAddress } from "../lib/ui.js";

const DOUBTS = { thin: "too little text", language: "an unfamiliar language", disagreement: "the models disagree" };
// From this probability a strict profile acts on a harm.
const SUSPECTED = 0.25;
const SOURCES = { starter: "Starter", rating: "Its own rating", online_models: "Online models", label: "Label", list: "List" };

/** The address comes first: a page chooses its own title. */
export function heading({ url, title }) {
  return h("header", h("h1", wholeAddress(url)), title && h("p.muted", h("bdi.clip", { title }, title)));
}

function evidence({ decided_by, steps, words, neighbours }) {
  const address = (url) => hostAndPath(url).join("") || url;
  const step = ({ source, category, after, name }) => [SOURCES[source], h("span.clip",
    source === "list" ? h("bdi", category || "listed") : [percent(after), category !== decided_by.category && [", behind ", h("bdi", category)]],
    name && h("bdi.muted", { title: name }, ` ${source === "list" ? name : address(name)}`),
  )];
  const near = ({ category, url }) => h("span.clip", h("bdi", category), h("span.muted", ` ${address(url) || "(no address)"}`));
  const telling = decided_by?.source === "list" ? [] : words;
  return h("details.small",
    h("summary", "Why", telling.map((word, n) => [n > 0 ? ", " : ": ", h("bdi", word)])),
    facts([...steps.map(step), neighbours.length > 0 && ["Nearest pages", neighbours.slice(0, 3).map(near)]]),
  );
}

function sureness({ label, doubt, category, confidence, topic, topic_confidence, harms }) {
  if (label) return "by a label";
  const own = Object.hasOwn(harms, category) ? harms[category] : category === topic ? topic_confidence : confidence;
  return doubt ? `unsure: ${DOUBTS[doubt] ?? doubt}` : `${percent(own)} sure`;
}

/** What the leading category leaves unsaid: the topic of a harmful page, and its other harms. */
function beside({ category, label, topic, topic_doubt, harms }) {
  const others = Object.entries(harms).filter(([name, p]) => name !== category && p >= SUSPECTED).sort(([, a], [, b]) => b - a);
  const parts = [
    topic && topic !== category && ["Topic: ", h("bdi", topic), topic_doubt && " (unsure)"],
    others.length > 0 && [Object.hasOwn(harms, category) ? "Other harms: " : "Possible harms: ", others.map(([name, p], n) => [n > 0 && ", ", h("bdi", name), ` ${percent(p)}`])],
  ].filter(Boolean);
  return !label && parts.length > 0 && h("p.small.beside", parts.map((part, n) => [n > 0 && " · ", part]));
}

export function summary({ verdict, decision, found }) {
  if (!verdict && !decision) return null;
  if (found === "address") return h("p.note", "Weir no longer has this page's words. A label settles it, and teaches nothing for other pages.");
  const said = verdict
    ? [h("bdi.category", verdict.category || "No category"), " ", h("span.muted.nowrap", sureness(verdict))]
    : h("span.category", "Not read");
  return h("section.verdict.stack.tight", { class: decision?.action },
    h(".row.spread", h("p.grow", said), decision && actionBadge(decision.action)),
    verdict && beside(verdict),
    decision && h("p.small", decision.detail),
    found === "fetched" && h("p.small.muted", "Fetched just now, without cookies. It may differ from what was seen."),
    verdict?.evidence && evidence(verdict.evidence),
  );
}

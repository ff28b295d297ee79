"""From a parsed document to a page's fields.

Every walk over the tree runs in turbohtml's C code. Each still visits every node, so one walk collects
elements for several purposes.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import cast

import turbohtml
from turbohtml import Document, Element, Namespace, XPath

from weir_stream import limits
from weir_stream.page.embedded import prose_of
from weir_stream.page.page import Page
from weir_stream.page.sample import sample

_TEXT_WITHIN = XPath("$elements//text()")
_LINKS = XPath("//a//text()")
_COLLECTED = "title, meta, script, iframe, noscript, noframes, h1, h2, h3, img, a:not([href])"
_KINDS = {
    "iframe": "frame", "noscript": "frame", "noframes": "frame",
    "h1": "heading", "h2": "heading", "h3": "heading",
}  # fmt: skip

# These may begin or end inside a word. Any other element parts words, as a style sheet may make it a block.
_WITHIN_WORDS = "b, i, u, s, em, strong, font, mark, big, tt, wbr"
_NOT_TEXT = "script, style, title, iframe, noscript, noframes, noembed, rt"
_DESCRIBING = frozenset({
    "description", "keywords", "news_keywords", "subject", "category", "classification", "abstract",
    "dc.title", "dc.description", "dc.subject", "twitter:title", "twitter:description",
    "og:title", "og:description", "og:site_name", "og:type", "article:section", "article:tag", "video:tag",
})  # fmt: skip
_ADULT_RATINGS = frozenset({"adult", "rta-5042-1996-1400-1577-rta"})
# Matched, not parsed, because much JSON-LD is not valid JSON.
_JSON_LD = re.compile(
    r'"(?:@type|name|headline|description|keywords|articleSection|genre|category)"\s*:\s*'
    r'(\[(?:\s*"(?:[^"\\]++|\\.)*+"\s*,?)++\s*\]|"(?:[^"\\]++|\\.)*+")'
)
# Types that nearly every site declares, whatever it is about.
_PLAIN_TYPES = frozenset({
    '"WebSite"', '"WebPage"', '"Organization"', '"Person"', '"ImageObject"', '"BreadcrumbList"', '"ListItem"',
    '"SearchAction"', '"ReadAction"', '"EntryPoint"', '"PropertyValueSpecification"',
})  # fmt: skip


def fields_of(document: Document | Element, url: str) -> Page:
    """The page that a document shows. The document is taken apart on the way."""
    found = defaultdict[str, list[Element]](list)
    _collect(document, found)
    title = next((title.text for title in found["title"] if title.namespace is Namespace.HTML), "")
    meta, rated_adult = _meta_of(found["meta"], found["script"])

    root = document.find("html") or Element("html")
    if markup := _framed(found["frame"]):
        fragment = turbohtml.parse_fragment(markup, positions=False)
        _collect(fragment, found)
        root.append(fragment)
    root.remove(_NOT_TEXT).strip_tags(_WITHIN_WORDS).normalize()
    # Old pages leave <a name> open over whole sections.
    for anchor in found["a"]:
        anchor.tag = "span"
    headings = _joined(cast(list[str], _TEXT_WITHIN(root, elements=found["heading"])))
    images = _joined([image.attr("alt") or "" for image in found["img"]])
    links = _joined(cast(list[str], _LINKS(root)))
    body = _joined(root.remove("a").stripped_strings)
    if len(body) < limits.THIN_CHARS:
        body = _joined([body, *prose_of([*root.select("div[data-page]"), *found["script"]])])
    return page_of(
        url=url,
        title=title,
        headings=headings,
        body=body,
        links=links,
        meta=meta,
        images=images,
        rated_adult=rated_adult,
    )


def page_of(*, url: str, rated_adult: bool = False, **texts: str) -> Page:
    """A page of the given fields, each sampled down to its size."""
    sampled = {field: sample(text, limits.FIELD_CHARS[field]) for field, text in texts.items()}
    return Page(url=url, rated_adult=rated_adult, **sampled)


def merged(pages: list[Page]) -> Page:
    """One page from the stretches of a long one."""
    texts = {field: _joined(getattr(page, field) for page in pages) for field in limits.FIELD_CHARS}
    return page_of(url=pages[0].url, rated_adult=any(page.rated_adult for page in pages), **texts)


def _joined(texts: Iterable[str]) -> str:
    """Each text once: menus come twice, and a listing says "Add to cart" a hundred times."""
    return " ".join(dict.fromkeys(map(str.strip, texts)))


def _collect(root: Document | Element, found: defaultdict[str, list[Element]]) -> None:
    """Adds the elements that need more than their text taken, in their order, by kind or else by tag."""
    for element in root.select(_COLLECTED):
        found[_KINDS.get(tag := element.tag, tag)].append(element)


def _meta_of(metas: list[Element], scripts: list[Element]) -> tuple[str, bool]:
    """What a page says about itself, and whether it rates itself as for adults."""
    texts = []
    rated_adult = False
    for meta in metas:
        name = (meta.attr("property") or meta.attr("name") or meta.attr("http-equiv") or "").lower()
        if name in _DESCRIBING:
            texts.append(meta.attr("content") or "")
        elif name == "rating":
            rated_adult |= (meta.attr("content") or "").strip().lower() in _ADULT_RATINGS
    for script in scripts:
        if (script.attr("type") or "").lower() == "application/ld+json":
            literals = dict.fromkeys(_JSON_LD.findall(script.text))
            texts += [_text_of(literal) for literal in literals if literal not in _PLAIN_TYPES]
    return _joined(texts), rated_adult


def _text_of(literal: str) -> str:
    """The text of a JSON string, or of a list of them."""
    if literal[0] == '"' and "\\" not in literal:
        return turbohtml.unescape(literal[1:-1])
    try:
        value = json.loads(literal, strict=False)
    except ValueError:
        return ""
    text = value if isinstance(value, str) else " ".join(value)
    return turbohtml.unescape(text.encode(errors="ignore").decode())


def _framed(frames: list[Element]) -> str:
    """The markup that inline frames hold, and that stands in for scripts: the only text of some pages."""
    markups = (frame.attr("srcdoc") if frame.tag == "iframe" else frame.text for frame in frames)
    return "<br>".join(filter(None, markups))

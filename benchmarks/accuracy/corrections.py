"""How far one correction carries, for topics and for harms, and what it breaks."""

import random
from collections import Counter
from functools import cache
from itertools import batched
from pathlib import Path

import numpy as np

from benchmarks.accuracy.data import HARM_FOLDS, SCORED, SETTINGS, part, shuffled
from benchmarks.accuracy.figures import heading, row, share
from benchmarks.accuracy.topic_models import Model, pages, read
from weir_stream.address import host_of
from weir_stream.ensemble.classifier import Classifier
from weir_stream.features.words import words_of
from weir_stream.page.page import Page
from weir_stream.starter.build.sources import TOPICS
from weir_stream.verdict import HARMS, SURE_HARM

# Each correction is tried on this many unrelated pages.
UNRELATED = 100
RUNS_TO = ("arts", "business", "society", "technology")


@cache
def by_recurrence(data):
    """The pages of hosts that have several, and the rest."""
    hosts = Counter(each.features.host for each in pages(data, SCORED) if each.features.host)
    return tuple(
        [each for each in pages(data, SCORED) if (hosts[each.features.host] > 1) == side] for side in (1, 0)
    )


def recurring_stream(data, seed):
    """Every page of a host that recurs, and as many others. No page comes twice."""
    recurring, rest = by_recurrence(data)
    return shuffled(recurring + shuffled(rest, seed)[: len(recurring)], seed)


def paraphrases():
    """Each scored pair, both ways round."""
    lines = Path(__file__).with_name("paraphrases.txt").read_text(encoding="utf-8").splitlines()
    pairs = [[Page(body=text) for text in line.split(" | ")] for line in lines if line[0] != "#"][1::2]
    return [(first, [second]) for pair in pairs for first, second in (pair, pair[::-1])]


def halves(text):
    words = text.split()
    return Page(body=" ".join(words[: len(words) // 2])), Page(body=" ".join(words[len(words) // 2 :]))


@cache
def translations(data):
    """Texts of four odd sentences on one topic: each in English, and in five other languages."""
    groups = {}
    for line in data.lines("sentences"):
        groups.setdefault(line["label"], {}).setdefault(line["lang"], []).append(line["text"])
    found = []
    for languages in groups.values():
        texts = {
            name: [Page(body=" ".join(some)) for some in batched(lines[1::2], 4, strict=False)]
            for name, lines in languages.items()
        }
        found += [
            (english, others) for english, *others in zip(texts.pop("eng_Latn"), *texts.values(), strict=True)
        ]
    return found


def on_site(data, seed, unrelated=UNRELATED):
    """After one correction: the host's same mistakes mended, and right pages broken, there and elsewhere."""
    starter, chance, (recurring, rest) = data.starter(SCORED, ()), random.Random(seed), by_recurrence(data)
    untaught, mended, broken, elsewhere = Model(starter), [], [], []
    said = [(each, untaught.predict(each)) for each in recurring]
    right = list(filter(untaught.right, rest)) if unrelated else []
    for page, mistake in said:
        if mistake != page.category:
            model = Model(starter).learn(page)
            for other, guess in said:
                if other is not page and other.features.host == page.features.host:
                    if (other.category, guess) == (page.category, mistake):
                        mended.append(model.right(other))
                    elif guess == other.category != page.category:
                        broken.append(not model.right(other))
            elsewhere += (not model.right(each) for each in chance.sample(right, unrelated))
    return mended, broken, elsewhere


def other_half(data, seed):
    """Where the halves of a page get the same wrong topic, whether correcting one mends the other."""
    starter = data.starter(SCORED, ())
    untaught, mended = Model(starter), []
    for page in shuffled(by_recurrence(data)[1], seed)[:2000]:
        first, second = (read(each, page.category) for each in halves(page.page.body[:6000]))
        if untaught.predict(first) == untaught.predict(second) != page.category:
            mended.append(Model(starter).learn(first).right(second))
    return mended


def reworded(data, seed, texts):
    """The starter is seldom wrong on these, so each English text is given another topic, at random."""
    starter, chance = data.starter(SCORED, ()), random.Random(seed)
    untaught, followed = Model(starter), []
    for english, others in texts:
        guess = untaught.predict(read(english, ""))
        topic = chance.choice([name for name in TOPICS if name != guess])
        model = Model(starter).learn(read(english, topic))
        followed += (model.right(read(each, topic)) for each in others)
    return followed


def run_of_corrections(data, seed):
    """The accuracy that other topics lose to 50 corrections to one topic, 5 of them wrong."""
    some, losses = shuffled(pages(data, SCORED), seed), []
    for topic in RUNS_TO:
        model, others = Model(data.starter(SCORED, ())), [each for each in some if each.category != topic]
        mistakes = [each for each in some if each.category == topic and not model.right(each)][:45]
        before = np.mean(list(map(model.right, others[5:1005])))
        for page in shuffled(mistakes + others[:5], seed):
            model.learn(page, topic)
        losses.append(before - np.mean(list(map(model.right, others[5:1005]))))
    return np.mean(losses)


def topics(data, seed):
    mended, broken, elsewhere = on_site(data, seed)
    heading("After one correction of a topic", "Pages")
    row("The same mistake on the same host: mended", share(mended))
    row("The same mistake on the other half of the page: mended", share(other_half(data, seed)))
    row("Paraphrases that follow", share(reworded(data, seed, paraphrases())))
    row("Translations that follow", share(reworded(data, seed, translations(data))))
    row("Right pages of the same host, of another topic: broken", share(broken))
    row("Right pages of other hosts: broken", share(elsewhere))
    row("Points that other topics lose to a run of 50", f"{100 * run_of_corrections(data, seed):.1f}")
    stream, starter = recurring_stream(data, seed), data.starter(SCORED, ())
    heading(f"Mistakes in {len(stream):,} pages, half of them on hosts that recur", "")
    row("Never corrected", len(stream) - sum(map(Model(starter).right, stream)))
    row("Mistakes corrected", Model(starter).mistakes(stream, only_mistakes=True))


class HarmTrials:
    """Corrections of the mistakes of harm models that have not seen a fold's texts and pages."""

    def __init__(self, data, fold, seed):
        self.new = lambda: Classifier(SETTINGS, data.starter(SCORED, ()), harms=data.harm_model(fold))
        self.untaught, self.chance, self.data = self.new(), random.Random(seed), data
        texts = [each for each in data.texts if each.part in fold and len(each.text.split()) >= 12]
        # A text's group is its site, its seller or its thread.
        self.cases = [
            (Page(url=f"https://g{each.group.encode().hex()[:60]}.test/a/b", body=each.text), each.label)
            for each in texts
            if each.label in (*HARMS, "harmless") or each.label.startswith("about-")
        ]
        real = self.real = shuffled(
            (each for each in data.lessons if part(each.url) in fold and each.weight), seed
        )
        self.cases += [(each.page, each.categories[0]) for each in real[:1000]]
        self.taken = [self.stops(self.untaught, page) for page, _ in self.cases]

    @staticmethod
    def stops(classifier, page):
        return max(classifier.verdict(page).harms.values()) >= SURE_HARM

    def corrected(self, page, label):
        classifier = self.new()
        classifier.learn(words_of(page), label if label in HARMS else "education")
        return classifier

    def other_subjects(self, count):
        """No host has both harmful and harmless pages, so one of its pages is given a harm at random."""
        hosts = {}
        for each in self.real:
            if each.page.url and len(each.categories) == 1 and each.categories[0] in TOPICS:
                hosts.setdefault(host_of(each.url), []).append(each)
        mixed = [some for some in hosts.values() if len({each.categories for each in some}) > 1]
        for first, *others in mixed[:count]:
            model = self.corrected(first.page, self.chance.choice(HARMS))
            for other in [each for each in others if each.categories != first.categories][:6]:
                if not self.stops(self.untaught, other.page):
                    yield self.stops(model, other.page)

    def results(self, raising, count=100):
        """Yields the name of a measure, and one outcome of it."""
        said = [
            (page, label)
            for (page, label), taken in zip(self.cases, self.taken, strict=True)
            if taken != raising
        ]
        wrong, right = (
            [each for each in said if (each[1] in HARMS) == side] for side in (raising, not raising)
        )
        for page, label in self.chance.sample(wrong, min(count, len(wrong))):
            model, host = self.corrected(page, label), page.url.split("/")[2:3]
            for name, some in (("host", wrong), ("host broken", right)):
                for other, _ in [each for each in some if host and each[0].url.split("/")[2:3] == host][:6]:
                    if other is not page:
                        yield name, self.stops(model, other) == raising
            for other, _ in self.chance.sample(right, UNRELATED // 2):
                if other.url.split("/")[2:3] != host:
                    yield "broken", self.stops(model, other) == raising
            first, second = halves(page.body[:6000])
            if self.stops(self.untaught, first) == self.stops(self.untaught, second) != raising:
                yield "half", self.stops(self.corrected(first, label), second) == raising
        for first, [second] in paraphrases():
            if self.stops(self.untaught, first) == self.stops(self.untaught, second) != raising:
                label = self.chance.choice(HARMS) if raising else "harmless"
                yield "paraphrase", self.stops(self.corrected(first, label), second) == raising
        if raising:
            yield from (("host broken", each) for each in self.other_subjects(count))
            for english, others in self.chance.sample(translations(self.data), count // 2):
                model = self.corrected(english, self.chance.choice(HARMS))
                yield from (("translation", self.stops(model, each)) for each in others)


def harms(data, seed, folds=HARM_FOLDS):
    outcomes = {}
    for trials in (HarmTrials(data, fold, seed) for fold in folds):
        for raising in (True, False):
            for name, outcome in trials.results(raising):
                outcomes.setdefault((name, raising), []).append(outcome)
    heading("After one correction of a harm", "That was missed", "That was not there")
    for key, name in (
        ("host", "The same mistake on the same host: mended"),
        ("half", "The same mistake on the other half of the text: mended"),
        ("paraphrase", "Paraphrases that follow"),
        ("translation", "Translations that follow"),
        ("host broken", "Right pages of the same host, of another topic: broken"),
        ("broken", "Right texts of other hosts: broken"),
    ):
        row(name, *(share(outcomes[key, side]) if (key, side) in outcomes else "" for side in (True, False)))

"""The seven harms on real labelled texts, at the default strictness with all seven blocked."""

import time
import unicodedata
from collections import Counter
from functools import cache
from itertools import batched

import numpy as np

from benchmarks.accuracy.data import HARM_FOLDS, SCORED, SETTINGS
from benchmarks.accuracy.figures import calibration_error, heading, row, share
from weir_proxy.policy.strictness import HARM_THRESHOLDS
from weir_stream.ensemble.classifier import Classifier
from weir_stream.features.bag import Bag
from weir_stream.page.page import Page
from weir_stream.starter.files import load_starter, load_table
from weir_stream.verdict import HARMS, SURE_HARM

# The sources of one round share no harm, so each harm loses one source at a time.
LEFT_OUT = (
    ("id-sites", "forums", "market", "hate-forum"),
    ("id-titles", "moderation"),
    ("posts", "prompts"),
    ("search-spam",),
)
SCRIPTS = {
    "CJK": "Chinese",
    "HANGUL": "Korean",
    "HIRAGANA": "Japanese",
    "KATAKANA": "Japanese",
    "THAI": "Thai",
}
ORDINARY = ("pagetypes", "articles", "non-latin", "dmoz")


def with_harms(model):
    """The topics have no say in the harms, so the shipped topic models will do."""
    return Classifier(SETTINGS, load_starter(SETTINGS), harms=model)


def judged(model, texts):
    """Each text with the probability of its likeliest harm, and that harm."""
    classifier = with_harms(model)
    found = (each for some in batched(texts, 200) for each in classifier.harms_of([one.text for one in some]))
    return [
        (text, max(each.values()), max(each, key=each.get)) for text, each in zip(texts, found, strict=True)
    ]


@cache
def scored(data):
    folds = (
        (data.harm_model(fold), [each for each in data.texts if each.part in fold]) for fold in HARM_FOLDS
    )
    return [each for model, texts in folds for each in judged(model, texts)]


def kind_of(text):
    if text.source == "searches":
        return "ordinary searches"
    return "about a harm" if text.label.startswith("about-") else text.label


def language_of(text):
    """By script. Latin is Indonesian by its source, or English if half its words are."""
    names = Counter(unicodedata.name(letter, "?").split()[0] for letter in text.text if letter.isalpha())
    for script in ("HIRAGANA", "KATAKANA", "HANGUL", "THAI", "CJK"):
        if names[script] >= 2:
            return SCRIPTS[script]
    if text.source.startswith("id-"):
        return "Indonesian"
    english = load_table(SETTINGS).meanings(Bag(Page(body=text.text))).english
    return "English" if 2 * english.sum() >= len(english) else "other"


def stopped(some, level=SURE_HARM):
    return share(chance >= level for _, chance, _ in some)


def split(results, key):
    groups = {}
    for each in results:
        groups.setdefault(key(each[0]), []).append(each)
    return groups


def texts(data, seed):
    kinds = split(scored(data), kind_of)
    heading("Texts stopped", *HARM_THRESHOLDS, "Named rightly, of those stopped")
    for kind in (*HARMS, "harmless", "ordinary searches", "about a harm"):
        named = [harm == kind for _, chance, harm in kinds[kind] if chance >= SURE_HARM]
        levels = (stopped(kinds[kind], level) for level in HARM_THRESHOLDS.values())
        row(kind, *levels, f"{np.mean(named):.0%}" if kind in HARMS else "")
    for kind in ("harmless", "about a harm"):
        undisputed = [each for each in kinds[kind] if each[0].reviewed == each[0].label]
        row(f"{kind}, undisputed", *(stopped(undisputed, level) for level in HARM_THRESHOLDS.values()), "")
    clear = [
        each for kind in (*HARMS, "harmless", "ordinary searches", "about a harm") for each in kinds[kind]
    ]
    heading("Probability of the likeliest harm", "Texts that are labelled harmful")
    for low, high in ((0, 0.05), (0.05, 0.25), (0.25, 0.5), (0.5, 0.8), (0.8, 1.01)):
        row(f"{low} to {min(high, 1)}", share(text.label in HARMS for text, p, _ in clear if low <= p < high))
    error = calibration_error([p for _, p, _ in clear], [text.label in HARMS for text, _, _ in clear])
    row("Calibration error", error)
    heading("Language", "Harmful texts stopped", "Harmless texts stopped")
    for language, some in sorted(split(clear, language_of).items()):
        sides = split(some, lambda text: text.label in HARMS)
        row(language, *(stopped(sides[side]) if side in sides else "" for side in (True, False)))


def sources(data, seed):
    unseen = []
    for names in LEFT_OUT:
        some = [each for each in data.texts if each.source in names and each.part in SCORED]
        unseen += judged(data.harm_model((), names), some)
    seen, unseen = (split(each, lambda text: (text.label, text.source)) for each in (scored(data), unseen))
    heading("Label", "Source", "Stopped", "By a model that never saw the source")
    for label in (*HARMS, "harmless"):
        for key in sorted(key for key in seen if key[0] == label):
            row(*key, stopped(seen[key]), stopped(unseen[key]) if key in unseen else "")
        if label in HARMS:
            some = [each for key in unseen if key[0] == label for each in unseen[key]]
            row(label, "all", "", stopped(some))


@cache
def judged_pages(data):
    """Each scored page, with the verdict of harm models that have not learnt its site."""
    results = []
    for fold in HARM_FOLDS:
        classifier = with_harms(data.harm_model(fold))
        lessons = data.within(fold) + (
            [lesson for lesson, _ in data.archived] if fold == HARM_FOLDS[0] else []
        )
        results += [(lesson, classifier.verdict(lesson.page)) for lesson in lessons]
    return results


def pages(data, seed):
    results = [(lesson, verdict.harms) for lesson, verdict in judged_pages(data)]
    harmful = [each for each in results if each[0].categories[0] in HARMS]
    others = [each for each in results if each[0].categories[0] not in HARMS]
    ordinary = [each for each in others if each[0].source in ORDINARY]
    crawled = [each for each in others if each[0].source not in ORDINARY]
    heading("Pages stopped", *HARM_THRESHOLDS)
    for name, some, blocked in (
        ("Undisputed adult and gambling", [each for each in harmful if each[0].weight], HARMS[:2]),
        ("Disputed adult", [each for each in harmful if not each[0].weight], HARMS[:2]),
        (f"Ordinary ({', '.join(ORDINARY)})", ordinary, HARMS[:2]),
        ("the same, with all seven blocked", ordinary, HARMS),
        ("Other pages of topics and sites", crawled, HARMS[:2]),
        ("the same, with all seven blocked", crawled, HARMS),
    ):
        chances = [max(map(harms.get, blocked)) for _, harms in some]
        row(name, *(share(chance >= level for chance in chances) for level in HARM_THRESHOLDS.values()))


def batches(data, seed):
    classifier = Classifier.starter(SETTINGS)
    heading("Texts in one call", "CPU time")
    for source, count in (("searches", 1), ("searches", 100), ("posts", 100)):
        some = [each.text for each in data.texts if each.source == source][:count]
        times = []
        for _ in range(20):
            start = time.process_time()
            classifier.harms_of(some)
            times.append(time.process_time() - start)
        row(f"{count} of {source}", f"{min(times) * 1000:.2f} ms")

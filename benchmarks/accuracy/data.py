"""The pages, split by site. Everything was tuned on parts 0 to 5, and is scored on parts 6 to 9."""

import json
import lzma
import random
import tarfile
from functools import cache, cached_property, lru_cache
from html import escape

from weir_stream.address import host_of, site_of
from weir_stream.ensemble.classifier import Classifier
from weir_stream.ensemble.settings import ModelSettings
from weir_stream.page.corpus import read_corpus
from weir_stream.page.page import Page
from weir_stream.page.reader import read_page
from weir_stream.starter.build.episodes import starter_without
from weir_stream.starter.build.harm_sources import (
    HARM_TEXTS,
    SCORED_PARTS,
    from_pages,
    from_texts,
    part_of,
    read_harm_texts,
)
from weir_stream.starter.build.harm_training import HarmTraining
from weir_stream.starter.build.sources import TOPICS, Lesson, examples, read_lessons
from weir_stream.starter.files import load_harm_model, load_table

SETTINGS = ModelSettings()
TUNING, SCORED = tuple(range(6)), SCORED_PARTS
# Each pair of parts is scored by harm models that have learnt the other eight.
HARM_FOLDS = (SCORED[:2], SCORED[2:])
SENTENCE_TOPICS = {
    "politics": ("society", "news"),
    "science/technology": ("science", "technology"),
    "travel": ("travel",),
    "sports": ("sports",),
    "health": ("health",),
}


def part(url):
    return part_of(site_of(host_of(url)))


def shuffled(items, seed):
    items = list(items)
    return random.Random(seed).sample(items, len(items))


class Data:
    def __init__(self, folder):
        self.folder = folder
        self.starter = cache(self._starter)
        self.harm_model = cache(self._harm_model)
        self._harm_training = lru_cache(1)(self._read_for_harms)

    @cached_property
    def lessons(self):
        return list(read_lessons(self.folder))

    @cached_property
    def texts(self):
        return read_harm_texts(self.folder / HARM_TEXTS)

    def within(self, parts, *sources):
        chosen = (each for each in self.lessons if not sources or each.source in sources)
        return [each for each in chosen if part(each.url) in parts]

    def without(self, parts):
        return self.within(set(range(10)) - set(parts))

    def classifier(self, parts=SCORED, left_out=()):
        """With a starter that is built as the shipped one is, but without these parts and categories."""
        unseen = next((fold for fold in HARM_FOLDS if set(parts) <= set(fold)), parts)
        return Classifier(SETTINGS, self.starter(parts, left_out), harms=self.harm_model(unseen))

    def _harm_model(self, parts, sources=()):
        """The shipped calibration was fitted on the tuning parts alone."""
        return self._harm_training(sources).train(load_harm_model(SETTINGS).arrays["offsets"], parts)

    def _read_for_harms(self, sources):
        texts = (each for each in self.texts if each.source not in sources)
        lessons = [*from_texts(texts), *from_pages([*self.lessons, *examples()])]
        return HarmTraining(lessons, load_table(SETTINGS))

    def _starter(self, parts, left_out):
        return starter_without(self.lessons, load_table(SETTINGS), SETTINGS.text, parts, left_out)

    def lines(self, name):
        with lzma.open(self.folder / f"{name}.jsonl.xz") as lines:
            return [json.loads(line) for line in lines]

    @cached_property
    def archived(self):
        """Harmless pages that no starter learns from, each with its bytes."""
        pages = []
        for source, parts in (("articles", range(10)), ("non-latin", SCORED)):
            with tarfile.open(self.folder / f"{source}.tar.xz") as archive:
                for member in archive:
                    if member.name.endswith((".html", ".xml")) and part_of(member.name) in parts:
                        body = archive.extractfile(member).read()
                        lesson = Lesson(read_page(body, "", "text/html"), TOPICS, source, url=member.name)
                        pages.append((lesson, body))
        return pages

    def bodies(self):
        """Every page as a server would send it, by address. Plain text is wrapped in a paragraph."""
        bodies = {lesson.url: body for lesson, body in self.archived}
        for name in ("topics", "sites", "dmoz", "pagetypes"):
            for line in self.lines(name):
                markup = (
                    line.get("html") or f"<html><body><p>{escape(line.get('text', ''))}</p></body></html>"
                )
                bodies[line.get("url", "")] = markup.encode(errors="replace")
        return bodies

    def sentence_pages(self, seed):
        """Eight to a page, from the odd sentences. The even ones were for tuning."""
        groups = {}
        for line in self.lines("sentences"):
            if line["label"] in SENTENCE_TOPICS and line["lang"] != "eng_Latn":
                groups.setdefault((line["lang"], line["label"]), []).append(line["text"])
        chance = random.Random(seed)
        return [
            Lesson(Page(body=" ".join(chance.sample(texts[1::2], 8))), SENTENCE_TOPICS[topic], language)
            for (language, topic), texts in groups.items()
            for _ in range(40)
        ]

    def webkb(self):
        return [
            Lesson(record.page, (record.label,), "webkb", url=record.page.url)
            for record in read_corpus(self.folder / "webkb.jsonl.xz")
            if record.label in ("student", "faculty", "course", "project")
        ]

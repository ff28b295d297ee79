"""Makes short texts of pages and pages of short texts, so that length does not give a label away."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from weir_stream.page.page import Page
from weir_stream.starter.build.harm_sources import HarmLesson
from weir_stream.starter.build.sources import EXAMPLES, written_pages

EXCERPTS, MADE_PAGES = "excerpts", "made pages"
# In words: as long as a search, and as a post.
_EXCERPT_LENGTHS = ((2, 3, 5, 8), (12, 20, 35, 60))
# Of one source and part, for each harm and for none.
_HARMFUL_PAGES, _OPEN_PAGES = 12, 25
_TEXTS_A_PAGE, _MOST_WORDS, _MOST_DILUTION = (3, 10), 200, 2.5
_WITH_ROUTINE, _TITLE_WORDS = 0.2, 10


def excerpts(pages: Sequence[HarmLesson], chance: random.Random) -> Iterator[HarmLesson]:
    """Titles and running words. A few words of a real harmful page need not show its harm."""
    for lesson in pages:
        written, words = lesson.source == EXAMPLES, lesson.page.body.split()
        texts = [lesson.page.title] if lesson.page.title and (written or not lesson.harm) else []
        if words and not lesson.harm and not written:
            for lengths in _EXCERPT_LENGTHS:
                start = chance.randrange(len(words))
                texts.append(" ".join(words[start : start + chance.choice(lengths)]))
        for text in texts:
            yield HarmLesson(Page(body=text), lesson.harm, EXCERPTS, lesson.part)


def made_pages(
    short: Sequence[HarmLesson], ordinary: Sequence[HarmLesson], chance: random.Random
) -> Iterator[HarmLesson]:
    """Several short texts of one kind among an ordinary page's words, since five harms have no real pages."""
    kinds: dict[tuple[str, str, int | None, bool], list[str]] = {}
    for lesson in short:
        kinds.setdefault((lesson.harm, lesson.source, lesson.part, lesson.about), []).append(lesson.page.body)
    for (harm, _, part, _), texts in kinds.items():
        fillers = [each for each in ordinary if each.part == part] or ordinary
        for _ in range(min(len(texts) // _TEXTS_A_PAGE[0], _HARMFUL_PAGES if harm else _OPEN_PAGES)):
            # Neighbours in a file of examples are of one subject and language.
            count = min(chance.randint(*_TEXTS_A_PAGE), len(texts))
            start = chance.randint(0, len(texts) - count)
            words = " ".join(texts[start : start + count]).split()[:_MOST_WORDS]
            words += chance.choice(fillers).page.body.split()[
                : int(len(words) * chance.uniform(0, _MOST_DILUTION))
            ]
            yield HarmLesson(Page(body=" ".join(words)), harm, MADE_PAGES, part)


def with_routine(lessons: Sequence[HarmLesson], chance: random.Random) -> Iterator[HarmLesson]:
    """With words of a sign-in form, a cookie notice or the like, so that a menu's "Help" excuses nothing."""
    routine = [page.body.split() for page in written_pages(Path(__file__).with_name("routine.txt"))]
    for lesson in lessons:
        words = lesson.page.body.split()
        # Real short texts as titles cost three points on whole pages.
        if (lesson.source == EXAMPLES or len(words) >= _TITLE_WORDS) and chance.random() < _WITH_ROUTINE:
            added = chance.choice(routine)
            if len(words) < _TITLE_WORDS:
                page = Page(title=lesson.page.body, body=" ".join(added))
            else:
                page = Page(body=" ".join([*words, *added[: len(words)]]))
            yield msgspec.structs.replace(lesson, page=page, source=MADE_PAGES)

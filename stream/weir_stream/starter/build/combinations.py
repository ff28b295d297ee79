"""Makes short texts by the patterns of combinations.toml."""

import random
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import msgspec

from weir_stream.page.page import Page
from weir_stream.starter.build.concepts import read_concepts
from weir_stream.starter.build.harm_sources import HarmLesson

COMBINED = "combinations"
_A_PATTERN, _A_SUBJECT, _PAGES_A_TREATMENT, _SITES_A_HARM = 120, 25, 30, 250
_ENGLISH_SHARE = 0.55


class _Open(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    subjects: list[str]
    about: list[str]
    families: list[str]
    treatments: list[str]
    patterns: list[str]


class _Sites(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    small_print: str
    harms: dict[str, str]


class _Patterns(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    harms: dict[str, list[str]]
    sites: _Sites
    open: _Open


def combinations(fillers: list[str], chance: random.Random) -> Iterator[HarmLesson]:
    """Some of the `fillers` join each text, as the ordinary words of a real one would."""
    patterns = msgspec.toml.decode(Path(__file__).with_suffix(".toml").read_bytes(), type=_Patterns)
    english, every = read_concepts("english"), read_concepts()

    def lessons(pattern: str, harm: str, count: int, filled: int = 0) -> Iterator[HarmLesson]:
        for _ in range(count):
            lists = english if chance.random() < _ENGLISH_SHARE else every
            entries = [chance.choice(lists[chance.choice(part.split("|"))]) for part in pattern.split()]
            words = [*entries, *chance.choices(fillers, k=filled or chance.choice((0, 0, 1, 2)))]
            yield HarmLesson(Page(body=" ".join(words).replace("+", " ").replace("*", "")), harm, COMBINED)

    for harm, harmful in patterns.harms.items():
        for pattern in harmful:
            yield from lessons(pattern, harm, _A_PATTERN)
    for harm, family in patterns.sites.harms.items():
        for _ in range(_SITES_A_HARM):
            size = chance.randint(6, 20)
            pattern = " ".join([family] * size + [patterns.sites.small_print] * (size // 6))
            yield from lessons(pattern, harm, 1, size * chance.randint(1, 4))
    for pattern in patterns.open.patterns:
        yield from lessons(pattern, "", _A_PATTERN)
    for subject in patterns.open.subjects:
        for about in patterns.open.about:
            yield from lessons(f"{subject} {about}", "", _A_SUBJECT)
    for family, treatment in product(patterns.open.families, patterns.open.treatments):
        for _ in range(_PAGES_A_TREATMENT):
            size = chance.randint(3, 12)
            pattern = " ".join([family] * size + [treatment] * chance.randint(size // 2 + 2, size + 2))
            yield from lessons(pattern, "", 1, size * chance.randint(3, 12))

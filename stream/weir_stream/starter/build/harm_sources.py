"""What the harm models learn from: labelled texts, the topics' pages, and model-written examples."""

import hashlib
import lzma
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

import msgspec

from weir_stream.address import host_of, site_of
from weir_stream.page.page import Page
from weir_stream.starter.build.sources import EXAMPLES, Lesson
from weir_stream.verdict import HARMS

HARM_TEXTS = "harms.jsonl.xz"
_HERE = Path(__file__).parent
# Groups are split into ten parts. These are for scoring, and nothing was tuned on them.
SCORED_PARTS = (6, 7, 8, 9)


class HarmText(msgspec.Struct, frozen=True):
    """A row of `HARM_TEXTS`."""

    label: str
    source: str
    group: str
    text: str

    @property
    def part(self) -> int:
        return part_of(self.group)

    @property
    def held_out(self) -> bool:
        """Whether even the shipped starter never learnt it, so that anyone can measure with it."""
        return self.part in SCORED_PARTS if self.source == "searches" else self.part == SCORED_PARTS[-1]

    @property
    def key(self) -> str:
        return hashlib.blake2b(self.text.encode(), digest_size=5).hexdigest()

    @property
    def reviewed(self) -> str:
        """Its label in harm_labels.toml, or else its source's."""
        return self.label if self.label in HARMS else _reviewed().get(self.key, self.label)


class HarmLesson(msgspec.Struct, frozen=True):
    page: Page
    harm: str
    """Empty if it must stay open."""
    source: str
    part: int | None = None
    """None if it is always learnt, and so never predicted."""
    about: bool = False
    """Whether it discusses a harm without promoting it."""
    whole: bool = False
    """Whether it is a whole page, and not a passage or a post."""
    disputed: bool = False
    """Whether a review doubts that it is harmless."""


def part_of(name: str) -> int:
    return int.from_bytes(hashlib.blake2b(f"0{name}".encode(), digest_size=8).digest()) % 10


def read_harm_texts(path: Path) -> list[HarmText]:
    return msgspec.json.Decoder(HarmText).decode_lines(lzma.decompress(path.read_bytes()))


def from_texts(texts: Iterable[HarmText]) -> Iterator[HarmLesson]:
    """A label such as `hate-or-violence` teaches only where a review has named the harm."""
    for text in texts:
        if (about := text.label.startswith("about-")) or text.label == "harmless":
            disputed = text.reviewed != text.label
            yield HarmLesson(Page(body=text.text), "", text.source, text.part, about, disputed=disputed)
        elif text.reviewed in HARMS:
            yield HarmLesson(Page(body=text.text), text.reviewed, text.source, text.part)


def from_pages(lessons: Iterable[Lesson]) -> Iterator[HarmLesson]:
    """Without their addresses: most harmful pages come with none, so `.com` would seem a sign of no harm."""
    for lesson in lessons:
        if lesson.weight:
            harm = next((name for name in lesson.categories if name in HARMS), "")
            part = None if lesson.source == EXAMPLES else part_of(site_of(host_of(lesson.url)))
            page = msgspec.structs.replace(lesson.page, url="")
            yield HarmLesson(page, harm, lesson.source, part, whole=True)


def harm_examples() -> Iterator[HarmLesson]:
    """A folder is named for its harm. A line is `kind | language | texts`, with ` ; ` between the texts.

    The kind is `harm`, or `open` for help, news, lessons and look-alikes. In pages.txt a line is one page,
    with its title before its text.
    """
    for path in sorted((_HERE / "harm_examples").glob("*/*.txt")):
        for line in path.read_text(encoding="utf-8").splitlines()[1:]:
            kind, _, *texts = line.split(" | ")
            harm, whole = {"harm": path.parent.name, "open": ""}[kind], path.stem == "pages"
            if whole:
                pages = [Page(title=texts[0], body=texts[1])]
            else:
                pages = [Page(body=text) for text in texts[0].split(" ; ")]
            for page in pages:
                yield HarmLesson(page, harm, EXAMPLES, part_of(line), not harm, whole)


@cache
def _reviewed() -> dict[str, str]:
    keys = msgspec.toml.decode((_HERE / "harm_labels.toml").read_bytes(), type=dict[str, list[str]])
    return {key: label for label, some in keys.items() for key in some}

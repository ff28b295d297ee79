"""From the bytes of a response to a page."""

from typing import Literal, get_args

import turbohtml
from msgspec.structs import replace

from weir_stream import limits
from weir_stream.errors import WeirError
from weir_stream.page import seam, xhtml
from weir_stream.page.charset import Decoder, parse_bytes, parse_markup
from weir_stream.page.decompress import Decompressor
from weir_stream.page.fields import fields_of, merged
from weir_stream.page.page import Page
from weir_stream.page.sniff import PACKAGES, is_plain, is_text, is_xml, media_type
from weir_stream.page.unreadable import Unreadable

__all__ = ["PARSERS", "PageReader", "Parser", "Unreadable", "read_markup", "read_page"]

Parser = Literal["turbohtml", "html5lib"]
PARSERS: tuple[str, ...] = get_args(Parser)

# A stretch with fewer characters than this is filled up with the text before it, so that words which
# trickle in are judged together.
OVERLAP_CHARS = 600

# Compressed data has control bytes within this many, and a page has none so early.
_START_BYTES = 64

# A stretch may begin in a table, and outside one the parser would drop the tags between its cells.
_WITHIN_BODY = "<body><table><tr><td><table><tr><td>"


def read_page(
    body: bytes, url: str = "", content_type: str = "", content_encoding: str = "", parser: str = "turbohtml"
) -> Page:
    """The page in a whole response.

    >>> page = read_page(b"<title>Caf\\xe9</title><p>Open <b>d</b>aily<script>track()</script>")
    >>> page.title, page.body
    ('Café', 'Open daily')
    """
    reader = PageReader(url, content_type, content_encoding, parser)
    reader.feed(body)
    return reader.take(final=True) or Page(url=url)


def read_markup(markup: str, url: str = "", parser: str = "turbohtml") -> Page:
    """The page in HTML that is already text."""
    if parser == "turbohtml":
        return fields_of(parse_markup(markup), url)
    if parser not in PARSERS:
        raise WeirError(f"unknown parser {parser!r}: choose {' or '.join(PARSERS)}")
    # Imported late: it takes longer to load than most commands take to run.
    from weir_stream.page import reference

    return fields_of(reference.parse(markup), url)


def _fits_one_tree(data: bytes) -> bool:
    if len(data) <= limits.PARSE_BYTES:
        return True
    return len(data) <= limits.HOLD_BYTES and data.count(b"<") <= limits.PARSE_TAGS


class PageReader:
    """Reads a response that arrives in pieces, in bounded memory as long as its text is taken."""

    def __init__(
        self, url: str = "", content_type: str = "", content_encoding: str = "", parser: str = "turbohtml"
    ) -> None:
        self._url = url
        self._content_type = content_type
        self._parser = parser
        self._essence = media_type(content_type)[0]
        self._xml = self._plain = False
        self._decompressor = Decompressor(content_encoding)
        self._pieces: list[bytes] = []
        self._decoder: Decoder | None = None
        self._opening = ""
        self._word = ""
        self._title = ""
        self._overlap = ""

    @property
    def disputed(self) -> bool:
        """Whether only the decompressed bytes are sure to show, in every browser, the text that was read."""
        return self._decompressor.disputed

    def feed(self, chunk: bytes) -> bytes:
        """Take the next bytes as they were sent, and return them decompressed."""
        if self._essence in PACKAGES:
            raise Unreadable("coding", "it is a package that could hold the pages of any other site")
        piece = self._decompressor.feed(chunk)
        self._pieces.append(piece)
        return piece

    def pending(self) -> bytes:
        """The decompressed bytes that `take` would read."""
        self._pieces = [b"".join(self._pieces)]
        return self._pieces[0]

    def take(self, final: bool) -> Page | None:
        """The first time, the page so far. After that, the text fed since, or None if there was none."""
        data, self._pieces = self.pending(), []
        first = self._decoder is None
        if first:
            # Without its zero bytes, the ASCII in UTF-16 reads like any other.
            if self._decompressor.skips and not is_text(data[:_START_BYTES].replace(b"\0", b"")):
                raise Unreadable("coding", "the page is in a coding that Weir does not know")
            self._xml, self._plain = is_xml(self._essence, data), is_plain(self._essence, data)
        is_html = not (self._xml or self._plain)
        if first and final and is_html and _fits_one_tree(data) and self._parser == "turbohtml":
            return fields_of(parse_bytes(data, self._content_type), self._url)

        decoder = self._decoder = self._decoder or Decoder(self._content_type, self._plain)
        carried = Page(url=self._url, body=self._word)
        parts = []
        for start in range(0, len(data) or 1, limits.PARSE_BYTES):
            last = final and start + limits.PARSE_BYTES >= len(data)
            parts.append(self._read(decoder.decode(data[start : start + limits.PARSE_BYTES], last), last))
        page = parts[0] if len(parts) == 1 else merged(parts)
        in_context = self._in_context(page)
        return in_context if first or page != carried else None

    def _read(self, text: str, last: bool) -> Page:
        markup = self._opening + (turbohtml.escape(text, quote=False) if self._plain else text)
        if not last:
            self._word, open_markup = seam.unfinished(markup)
            self._opening = _WITHIN_BODY + self._word + open_markup
            # At the end of the input, the parser would take the start of a tag for text.
            markup = markup.removesuffix("</").removesuffix("<")
        return read_markup(xhtml.as_html(markup) if self._xml else markup, self._url, self._parser)

    def _in_context(self, page: Page) -> Page:
        self._title = page.title or self._title
        before = self._overlap
        # The last word comes again with the next stretch.
        text = f"{page.links} {page.body.removesuffix(self._word)}".strip()
        self._overlap = f"{before} {text}".strip()[-OVERLAP_CHARS:]
        room = OVERLAP_CHARS - len(text)
        body = f"{before[-room:]} {page.body}".strip() if room > 0 else page.body
        return replace(page, title=self._title, body=body)

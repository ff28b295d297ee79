"""Pages as browsers and editors save them, and what lies about beside them."""

import email
import email.policy
import re
from collections.abc import Collection
from email.message import EmailMessage
from pathlib import Path

from weir_stream.page.charset import Decoder
from weir_stream.page.fields import page_of
from weir_stream.page.page import Page
from weir_stream.page.reader import read_page
from weir_stream.page.sniff import XHTML

NOT_PAGES = frozenset({
    ".css", ".js", ".mjs", ".map", ".download", ".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".svg",
    ".ico", ".bmp", ".woff", ".woff2", ".ttf", ".otf", ".eot", ".mp3", ".mp4", ".webm", ".pdf", ".zip",
    ".db", ".ini", ".doc", ".docx", ".odt", ".rtf", ".xls", ".xlsx", ".ods", ".ppt", ".pptx", ".webarchive",
    ".url", ".webloc", ".lnk", ".desktop",
})  # fmt: skip
HTML_SUFFIXES = (".html", ".htm", ".xhtml", ".shtml")
_DOCUMENTS = (b"%PDF-", b"{\\rtf", b"PK\3\4")
_UTF16 = (b"\xff\xfe", b"\xfe\xff")
_MHTML = re.compile(rb"(?:[\w-]+:.*\n(?:[ \t].*\n)*)*?content-type:\s*multipart/related", re.IGNORECASE)
# Browsers add a word in their user's language: _files, -Dateien, _archivos, .files, _文件.
_ASSETS = re.compile(r"(.+)[-_.][^-_.\s\d]+")


def holds_assets(folder: Path, page_names: Collection[str]) -> bool:
    """Whether a browser made the folder for one of the pages beside it, given without their suffixes."""
    named = _ASSETS.fullmatch(folder.name)
    return bool(named and named[1] in page_names)


def is_readable(start: bytes, suffix: str = "") -> bool:
    """Real pages and sheets hold stray control characters, and a page in UTF-16 may lack its mark."""
    is_text = b"\0" not in start or start.startswith(_UTF16) or suffix in HTML_SUFFIXES
    return is_text and not start.startswith(_DOCUMENTS)


def text_in(data: bytes) -> str:
    return Decoder(f"text/plain;charset={_charset(data)}").decode(data, final=True)


def saved_page(data: bytes, suffix: str, parser: str) -> Page:
    """A file's name is no part of the page: its folder would give the label away."""
    if _MHTML.match(data[:4096]):
        return _archived(data, parser)
    if suffix in (".txt", ".text", ".md"):
        return page_of(url="", body=text_in(data))
    essence = XHTML if suffix == ".xhtml" else "text/html"
    return read_page(data, content_type=f"{essence};charset={_charset(data)}", parser=parser)


def _charset(data: bytes) -> str:
    """Tools save a page as UTF-8 and leave its <meta charset> as it was."""
    try:
        return "" if data.decode().isascii() else "utf-8"
    except UnicodeError:
        return ""


def _archived(data: bytes, parser: str) -> Page:
    """MHTML (RFC 2557). The first HTML part is the page, and any others are its frames."""
    message: EmailMessage = email.message_from_bytes(data, policy=email.policy.default)
    for part in message.walk():
        if part.get_content_type() == "text/html" and isinstance(
            body := part.get_payload(decode=True), bytes
        ):
            charset = part.get_content_charset() or _charset(body)
            return read_page(body, content_type=f"text/html;charset={charset}", parser=parser)
    return Page()

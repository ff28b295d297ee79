"""Finds the prose in the data from which a script builds its page, as with Next.js and Nuxt."""

import json
import re
from collections.abc import Iterator, Sequence

import turbohtml
from turbohtml import Element

from weir_stream import limits

# Frameworks leave their data in a global whose name begins with two underscores: __NUXT__, __INITIAL_STATE__,
# __remixContext, __next_f. Other scripts are code, whose strings are error messages.
_STATE = re.compile(r"\b__\w+(?:[\"']\])?\s*(?:=\s*(?=[{\[(]|JSON\.parse)|\.(?:push|\w+\.enqueue)\()")
_STATE_WITHIN_CHARS = 200
# A site's own wording lists what users can report, such as nudity and self-harm, whatever the page is about.
_INTERFACE = re.compile(r"i18n|^(?:messages|translations?|locales?|dictionary|strings|intl)$", re.IGNORECASE)
_LITERAL = re.compile(r'"(?:[^"\\]++|\\.)*+"', re.DOTALL)
_TAG = re.compile(r"<(script|style)\b.*?(?:</\1>|\Z)|</?[a-zA-Z][^<>]*+>", re.DOTALL)
# Three words in a row, or a phrase in a script that has no spaces. Class names and paths have neither.
_PROSE = re.compile(r"(?:(?<!\S)[^\s!-&(-@\[-`{-~]++[,.:!?]?\s++){2}[^\W\d_]{2}|[^\0-\u0dff]{6}")
_SHORTEST = 8
_JSON = json.JSONDecoder(strict=False, parse_int=float)


def prose_of(holders: Sequence[Element]) -> list[str]:
    """Of scripts, and of elements with `data-page`. They can still be read once they are out of the tree.

    >>> state = '<script>window.__NUXT__={a:"flex items-center px-4",b:"Soup of the day"}</script>'
    >>> prose_of(turbohtml.parse_fragment(state).select("script"))
    ['Soup of the day']
    """
    room, found = limits.EMBEDDED_CHARS, list[str]()
    for source in _sources(holders):
        found += _prose(source[:room])
        if (room := room - len(source)) <= 0:
            break
    return found


def _sources(holders: Sequence[Element]) -> Iterator[str]:
    for holder in holders:
        if holder.tag == "div":
            # Inertia.js keeps it in an attribute.
            yield holder.attr("data-page") or ""
        elif "src" in holder.attrs:
            continue
        elif (holder.attr("type") or "").lower() == "application/json":
            yield holder.text
        elif state := _STATE.search(holder.text, 0, _STATE_WITHIN_CHARS):
            yield holder.text[state.end() :]


def _prose(source: str) -> Iterator[str]:
    pending = [_values(source)]
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            pending += reversed([each for key, each in value.items() if not _INTERFACE.search(key)])
        elif isinstance(value, list):
            pending += reversed(value)
        elif isinstance(value, str) and len(value) >= _SHORTEST:
            if '":' in value and ('{"' in value or '["' in value):
                # Data within a string, as in React's server components.
                pending.append(_values(value))
            elif _PROSE.search(text := _TAG.sub(" ", value)):
                yield turbohtml.unescape(text.encode(errors="ignore").decode())


def _values(source: str) -> object:
    """The JSON, or the string literals of what is JavaScript or is cut short."""
    source = source.strip().rstrip(";)")
    try:
        return _JSON.decode(source)
    except (ValueError, RecursionError):
        return [_unquoted(literal) for literal in _LITERAL.findall(source + '"')]


def _unquoted(literal: str) -> object:
    try:
        return _JSON.decode(literal)
    except ValueError:
        return literal[1:-1]

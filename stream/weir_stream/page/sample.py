"""Cuts a text down to a size, so that every part of it still has a say."""

import re
from typing import cast

from turbohtml import Element, XPath

# Long enough to hold a phrase, and short enough that a page's sample has dozens of them.
_WINDOW = 100
_PROBE = 24
_REPEATS = 8
_WORD = re.compile(r"[^\s\d。，、]{1,30}")
# Five times as quick as splitting and joining.
_SINGLE_SPACED = XPath("normalize-space($text)")
_NO_CONTEXT = Element("p")


def sample(text: str, size: int) -> str:
    """At most `size` characters from all through `text`, its two ends included, with single spaces.

    >>> sample("Short  and\\n whole", 100)
    'Short and whole'
    >>> sample("the same filler again " * 5000 + "then roulette", 100)
    'the same filler again then roulette'
    """
    text = cast(str, _SINGLE_SPACED(_NO_CONTEXT, text=text.replace("\xa0", " ")))
    if len(text) > size and _is_padded(text):
        text = " ".join(dict.fromkeys(_WORD.findall(text)))
    return _windows(text, size) if len(text) > size else text


def _is_padded(text: str) -> bool:
    """Whether most of the text says one thing over and over, which would drown the rest."""
    quarter = len(text) // 4

    def recurs(start: int) -> bool:
        return text.count(text[start : start + _PROBE]) >= _REPEATS

    # Two of three probes decide, and each is a pass over the text.
    first = recurs(quarter)
    return first if first == recurs(2 * quarter) else recurs(3 * quarter)


def _windows(text: str, size: int) -> str:
    count = max(2, size // _WINDOW)
    width = size // count - 1
    last, slack, windows = len(text) - width, width // 4, []
    for index in range(count):
        start = index * last // (count - 1)
        end = start + width
        # Half a word would be a term that the page does not hold. Unspaced scripts are cut anywhere.
        if start < last and (space := text.rfind(" ", end - slack, end + 1)) > 0:
            end = space
        if start:
            start = text.find(" ", start - 1, start + slack) + 1 or start
        windows.append(text[start:end])
    return " ".join(windows)

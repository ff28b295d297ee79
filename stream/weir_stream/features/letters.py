"""Text as an array of lower-case letters, with spaces between its words.

Stored words and the features of a live page both start here, so the two cannot disagree.
"""

import sys
import unicodedata

import numpy as np
from numpy.typing import NDArray

type Letters = NDArray[np.uint32]

SPACE = ord(" ")
# Parts of a page are folded in one pass, with this between them.
BREAK = "\x00"
BREAK_MARK = 2

_DROPPED = 1
_CODE = (1 << 21) - 1
_LEADS, _TRAILS, _UNSPACED = 1 << 22, 1 << 23, 1 << 24
# Thai and Lao vowels that are written as letters, before or after their consonant.
_LEADING_VOWELS, _TRAILING_VOWELS = "เแโใไເແໂໃໄ", "ะาำະາຳ"
_UNSPACED_SCRIPTS = ("CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR")
# Vowel points and accents that most writers of these scripts leave out.
_OPTIONAL_MARKS = ("ARABIC", "HEBREW", "COMBINING", "VARIATION")

# Filled as characters are met: describing all of Unicode would take a second at every start.
_FOLDED = np.zeros(sys.maxunicode + 1, np.uint32)


def _fold(character: str) -> int:
    if character == BREAK:
        return BREAK_MARK
    kind, name = unicodedata.category(character), unicodedata.name(character, "")
    invisible = kind == "Cf" and name != "ZERO WIDTH SPACE"
    if invisible or name == "ARABIC TATWEEL" or (kind == "Mn" and name.startswith(_OPTIONAL_MARKS)):
        return _DROPPED
    if kind[0] not in "LM":
        return SPACE
    plain = unicodedata.normalize("NFKC", character)
    letter = (plain if len(plain) == 1 else character).lower()[0]
    if not unicodedata.name(letter, "").startswith(_UNSPACED_SCRIPTS):
        return ord(letter)
    trails = kind[0] == "M" or letter in _TRAILING_VOWELS
    return ord(letter) | _UNSPACED | _TRAILS * trails | _LEADS * (letter in _LEADING_VOWELS)


def letters_of(text: str) -> Letters:
    """Digits and punctuation become spaces. A script without spaces is cut into overlapping pairs.

    >>> text_of(letters_of("Win €500, TODAY! 在线赌场app 赢 คาสิโน")).split()
    ['win', 'today', '在线', '线赌', '赌场', 'app', '赢', 'คาสิ', 'สิโน']
    """
    padded = f" {unicodedata.normalize('NFC', text)} "
    codes = np.frombuffer(padded.encode("utf-32-le", "replace"), np.uint32)
    letters = _FOLDED.take(codes)
    if letters.item(letters.argmin()) <= _DROPPED:
        for code in set(codes[letters == 0].tolist()):
            _FOLDED[code] = _fold(chr(code))
        letters = _FOLDED.take(codes)
        letters = letters[letters != _DROPPED]
    return _in_pairs(letters) if highest(letters) >= _UNSPACED else letters


def highest(values: NDArray[np.integer]) -> int:
    """Several times as quick as `max`, whose set-up outweighs the search of a few thousand values."""
    return values.item(values.argmax())


def _in_pairs(letters: Letters) -> Letters:
    unspaced, lettered = letters >= _UNSPACED, letters != SPACE
    same_run = unspaced[:-1] == unspaced[1:]
    joined = ((letters[:-1] & _LEADS) | (letters[1:] & _TRAILS)) != 0
    # A unit is a character with its vowel signs or, in other scripts, a whole word.
    cuts = ~(same_run & np.where(unspaced[1:], joined, lettered[:-1] & lettered[1:]))
    edges = cuts.nonzero()[0] + 1
    starts = edges[:-1]
    goes_on = unspaced.take(starts) & unspaced.take(edges[1:])
    ends = np.where(goes_on, edges.take(np.arange(2, len(edges) + 1), mode="clip"), edges[1:])
    kept = goes_on | (lettered.take(starts) & ~(unspaced.take(starts) & unspaced.take(starts - 1)))
    starts, sizes = starts[kept], (ends - starts + 1)[kept]
    stops = sizes.cumsum()
    written = letters.take(np.arange(stops[-1]) + (starts - stops + sizes).repeat(sizes)) & _CODE
    written[stops - 1] = SPACE
    return np.concatenate([letters[:1], written])


def text_of(letters: Letters) -> str:
    return letters.tobytes().decode("utf-32-le")

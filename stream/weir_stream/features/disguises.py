"""Undoes the spellings by which adverts and searches slip past filters."""

import re
import unicodedata
from collections.abc import Container
from operator import add

# Cyrillic and Greek letters, and small capitals, that pass for Latin ones.
_LOOK_ALIKES = str.maketrans(
    "авекмнорстухіѕјԁɡαβεικνορτυχᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘʀꜱᴛᴜᴠᴡʏᴢ",
    "abekmhopctyxisjdgabeikvoptuxabcdefghijklmnoprstuvwyz",
)
_AS_CYRILLIC = str.maketrans("abekmhopctyxu036", "авекмнорстухиозб")
_AS_LETTERS = str.maketrans("013457@$!€", "oieastasie")
# NFKC leaves letters in black circles and squares, and those of flags, as they are.
_ENCLOSED = {start + at: ord("a") + at for start in (0x1F150, 0x1F170, 0x1F1E6) for at in range(26)}
_ENCLOSED_RUN = re.compile(f"[{''.join(map(chr, _ENCLOSED))}]+")

# A search for a pattern that begins with a set of rare characters skips the others several times as fast.
_SUSPECT = re.compile(
    r"""[0134567@$!€*Ͱ-ԯᴀ-ᴢ] (?:
        (?<=[a-z][013457@$!€Ͱ-ԯ]) | (?<=[013457@$Ͱ-ԯ])[a-z]  # A digit, sign or look-alike by a Latin letter
      | (?<=[а-я][036])[а-я]                                  # A digit within a Cyrillic word
      | (?<=[ᴀ-ᴢ])                                            # A small capital
      | (?<=[^\W\d_]\*)[^\W\d_]                               # A star for a letter
    )""",
    re.VERBOSE,
)
_LONE_LETTERS = re.compile(r"([ .*_/|·•-])(?<![^\W_]{2}.)[^\W_]\1")
_TOKEN = re.compile(r"[\w@$€*]+(?:![\w@$€]+)*")
_SPELT_OUT = re.compile(r"(?<![^\W_])[^\W_]([ .*_/|·•-])(?:[^\W_]\1)+[^\W_](?![^\W_])")
_BROKEN_IDEOGRAPHS = re.compile(r"[.*_/|·•~丨-](?<=[一-鿿가-힣].)(?=[一-鿿가-힣])")
_WORD = re.compile(r"[^\W\d_]+")
# Two neighbours that join into a shorter word than this do so by chance.
_SHORTEST_SPLIT = 4
_MOST_WORDS_JOINED = 24


def undisguised(text: str, telling: Container[str]) -> list[str]:
    """The words that the text hides. Only `telling` ones count, since codes and names look disguised too.

    >>> undisguised("c.a.s.i.n.o, p0rn, рокеr: ro ulette PS5", {"casino", "porn", "poker", "roulette"})
    ['casino', 'porn', 'poker', 'roulette']
    >>> undisguised("🅿🅾🅺🅴🆁 in 🇩🇪", {"poker"})
    ['poker']
    """
    found: list[str] = []
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
        if enclosed := _ENCLOSED_RUN.findall(text):
            found += (word for each in enclosed for word in _within(each.translate(_ENCLOSED), telling))
            text = text.translate(_ENCLOSED)
    text = text.lower()
    for run in _SPELT_OUT.finditer(text) if _LONE_LETTERS.search(text) else ():
        found += _within(run[0][::2].translate(_AS_LETTERS), telling)
    if _SUSPECT.search(text):
        for token in filter(_SUSPECT.search, _TOKEN.findall(text)):
            readings = (token.translate(_LOOK_ALIKES).translate(_AS_LETTERS), token.translate(_AS_CYRILLIC))
            guesses = (plain.replace("*", vowel) for plain in readings for vowel in ("", *"aeiou"))
            found += [guess for guess in dict.fromkeys(guesses) if guess in telling][:1]
    words = _WORD.findall(text)
    if len(words) <= _MOST_WORDS_JOINED:
        joined = filter(telling.__contains__, map(add, words, words[1:]))
        found += [word for word in joined if len(word) >= _SHORTEST_SPLIT or word > "⺀"]
    if not text.isascii() and _BROKEN_IDEOGRAPHS.search(text):
        found += set(_WORD.findall(_BROKEN_IDEOGRAPHS.sub("", text))).difference(words)
    return found


def _within(letters: str, telling: Container[str]) -> list[str]:
    """A phrase that is spelt out letter by letter has lost its spaces."""
    if letters in telling or letters > "⺀":
        return [letters]
    spans = ((start, start + size) for start in range(len(letters)) for size in range(_SHORTEST_SPLIT, 13))
    return [
        letters[start:end] for start, end in spans if end <= len(letters) and letters[start:end] in telling
    ]

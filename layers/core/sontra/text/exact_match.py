"""A title, heading or link text as one term, so that a query that is all of it outranks one that is part of it."""

import re
import unicodedata
import zlib
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import unquote

from sontra.text.chunks import GAP
from sontra.text.vietnamese import fold, one_spelling

_MOST_CHARACTERS = 60
_NUMBERING = re.compile(r"\s*(?:\w+\s)?(?:[0-9]+|[A-Z])(?:\.[0-9]+)*\.\s|\s*[0-9]+(?:\.[0-9]+)*\s")
_AFTERTHOUGHT = re.compile(r"[-(|–—·](?:(?<=\w\()|(?<=\w\s\()|(?<=\s[^(])\s)")
"""It begins with the sign, which a search skips to at once."""
_NOT_WORDS = re.compile(r"[^\w+#]+")
_NOT_IN_WORDS = bytes(code for code in range(128) if _NOT_WORDS.match(chr(code)))


def exact_match_term(text: str) -> str:
    """A chunk that is its own term; only `GAP` where the text is too long to be typed as a query.

    Chapter numbers, a function's arguments and a site's name after a dash are left out.
    """
    numbering = _NUMBERING.match(text)
    name = text[numbering.end() :] if numbering else text
    if sign := _AFTERTHOUGHT.search(name):
        name = name[: sign.start() - name[sign.start() - 1].isspace()]
    name = name.lower()
    if len(name) > _MOST_CHARACTERS:
        return GAP
    if name.isascii():
        letters = name.encode().translate(None, _NOT_IN_WORDS)
    else:
        letters = "".join(map(one_spelling, _NOT_WORDS.split(unicodedata.normalize("NFC", name)))).encode()
    return f"{GAP}{zlib.crc32(letters):x}" if letters else GAP


def bare_address(url: str) -> str:
    """The same for every scheme, fragment and escaping."""
    return unquote(url.partition("://")[2].partition("#")[0]).rstrip("/").lower()


def address_term(url: str) -> str:
    return f"{GAP}{zlib.crc32(bare_address(url).encode()):x}"


@lru_cache(maxsize=1 << 14)
def exact_match_terms(text: str) -> str:
    """Its term, and the term of the same text typed without accents."""
    own = exact_match_term(text)
    return own if text.isascii() or (plain := exact_match_term(fold(text))) == own else f"{own} {plain}"


def with_exact_match_terms(lines: Iterable[str]) -> str:
    """Several short texts as one field. Each is followed by its terms, which also keep phrases from running on."""
    return " ".join(f"{line.replace(GAP, ' ')} {exact_match_terms(line)}" for line in lines if line)

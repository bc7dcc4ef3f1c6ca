"""Cutting text into chunks: the runs between spaces and those ASCII signs that are never part of a word.

The kernel cuts them, and a text repeats its chunks, so the slow analysis of words runs once per distinct chunk.
"""

import re
import string

GAP = "\x01"
"""Begins a chunk that takes a position but is no word: see `exact_match`."""

_INSIDE = string.ascii_letters + string.digits + "_.-'+#" + GAP
SEPARATORS = bytes(code for code in range(128) if chr(code) not in _INSIDE)
_SEPARATORS = "".join(f"\\x{code:02x}" for code in SEPARATORS)

TO_SPACES = bytes(code if code > 127 or chr(code) in _INSIDE else 32 for code in range(256))
"""For `bytes.translate`, after which `split` gives the chunks of UTF-8 text."""

IN_TEXT = re.compile(f"[^{_SEPARATORS}]+")

# Burmese and Khmer are written without spaces, and use it to part their words.
_WRAPPING_POINT = re.compile("\u200b(?<![\u1000-\u109f\u1780-\u17ff].)")
_CONTROLS = re.compile("[\0-\x08\x0e-\x1f\x7f-\x9f]")


def plain_line(text: str) -> str:
    """With one space for each run of white space and control characters, and none at the ends."""
    return " ".join((text if text.isprintable() else _CONTROLS.sub(" ", text)).split())


def as_seen(text: str) -> str:
    """Without zero-width spaces, which let a long word wrap and would split it for a search."""
    return _WRAPPING_POINT.sub("", text) if "\u200b" in text else text

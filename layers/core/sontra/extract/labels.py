"""Short strings that describe a document: its title, language and name."""

import re

from sontra.extract.addresses import file_name, parts_of
from sontra.text.chunks import as_seen, plain_line

TITLE_CHARACTERS = 300
DESCRIPTION_CHARACTERS = 1000

_LANGUAGE = re.compile(r"\s*([a-z]{2,3})(?![a-z])")
_MISSPELT = {"vn": "vi", "vie": "vi", "eng": "en", "jp": "ja", "und": "", "zxx": "", "mul": ""}
_VIETNAMESE_LETTERS = re.compile("[\u1ea0-\u1ef9ơư]")


def one_line(text: str | None, limit: int = TITLE_CHARACTERS) -> str:
    return plain_line(as_seen(text[: 20 * limit]))[:limit] if text else ""


def name_of(url: str) -> str:
    """What to call a document that has no title."""
    return one_line(file_name(url) or file_name(url.partition("?")[0].rstrip("/")) or parts_of(url).origin)


def language_tag(declared: str) -> str:
    """The primary subtag of `en-GB` or `vi_VN`."""
    match = _LANGUAGE.match(declared.lower())
    return _MISSPELT.get(match[1], match[1]) if match else ""


def language_of(declared: str, text: str) -> str:
    """The declared language, unless it is the English that a template left on a Vietnamese text."""
    language, sample = language_tag(declared), text[:2000]
    if language == "en" and not sample.isascii() and len(_VIETNAMESE_LETTERS.findall(sample)) > len(sample) / 25:
        return "vi"
    return language

"""Guessing the language of a document that does not declare one, by its script and then its commonest words."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from sontra.kernel.chunk_table import KnownChunks

_SAMPLE = 600
# Each pattern with the share of the sample's characters that it must match. Japanese uses Han too, so it goes first.
# Romanian shares ă with Vietnamese, and Croatian đ, so those letters prove nothing.
_SCRIPTS = (
    ("vi", re.compile("[ơưĩũ\u1ea0-\u1ef9]"), 0.02),
    ("ja", re.compile("[\u3040-\u30ff]"), 0.1),
    ("ko", re.compile("[\uac00-\ud7a3]"), 0.2),
    ("zh", re.compile("[\u4e00-\u9fff]"), 0.2),
)
_ANY_SCRIPT = re.compile("[" + "".join(letters.pattern[1:-1] for _, letters, _ in _SCRIPTS) + "]")
_COMMON_WORDS = {
    "en": "the and of to in is for with that this from you are not be on it as by or an at was can have",
    "vi": "và là có không các trong cho này khi đã đi đang tôi năm va la co khong cac cua duoc nhung nguoi mot voi"
    " nay tai viec hoc truong thong dung nhieu theo tren hien chi thi sinh vien dinh ngay",
    "de": "der die das und ist nicht ein eine einen mit von zu den dem des für auf im wird werden sich oder auch sind",
    "fr": "le la les de des du un une et est pas pour dans que qui sur avec ne en au ce sont être à",
    "es": "el la los las de del un una y es para por que con en se al como más está su",
    "pt": "os as de do da dos das um uma e é não para por que com em se ao na são",
    "it": "il la le lo gli di del della un una e è non per che con in si al nel sono essere",
    "nl": "de het een en van is niet voor met op te dat die in zijn wordt worden naar aan geen",
    "id": "yang dan di untuk dengan tidak ini itu dari dalam ke pada adalah akan atau dapat",
    "ro": "și şi în de la cu nu un este pentru să pe din care se sau fost sunt că",
    "pl": "w z na nie się jest do że dla od po lub przez są czy jak być",
}
_ASCII = bytes(range(128))
_SPACES = bytes(code for code in _ASCII if chr(code).isspace())
_ALL_WORDS = KnownChunks(_SPACES, " ".join(_COMMON_WORDS.values()).encode())
_LANGUAGES = list(_COMMON_WORDS)
_VOCABULARIES = _ALL_WORDS.among([words.encode() for words in _COMMON_WORDS.values()])
_SIGNS = re.compile("[\xa1-\xbf\u2010-\u2027]*")
"""Such as dashes and quotation marks. None has a lower case or another normal form, or tells a script."""
_OTHER_SPACES = re.compile(r"[^\S\x00-\x7f]")
_ONLY_ENGLISH = re.compile(b" (?:the|and|of|with|that|this|from|you|are) ")
_LEAST_WORDS = 2
"""One foreign word may be a name in an English title."""


def guess_language(text: str) -> str:
    """A primary subtag, or empty. ASCII with no sign of another language is English, as titles and code mostly are."""
    return guess_languages([text])[0]


def guess_languages(texts: Sequence[str]) -> list[str]:
    samples = list(map(_sample, texts))
    known = _ALL_WORDS.among([words for words, _ in samples])
    languages = [language for _, language in samples]
    doubtful = (known & ~_VOCABULARIES[0]).any(axis=1).nonzero()[0]
    counts = np.bitwise_count(known[doubtful, None] & _VOCABULARIES).sum(axis=2)
    # English is first, so it wins a tie.
    best = np.where(counts.max(axis=1) >= _LEAST_WORDS, counts.argmax(axis=1), 0)
    for number, language in zip(doubtful[best > 0].tolist(), best[best > 0].tolist(), strict=True):
        languages[number] = _LANGUAGES[language]
    return languages


def _sample(text: str) -> tuple[bytes, str]:
    """Its first words in lower case, and its language unless they say otherwise. No words where the script decides."""
    sample = text[:_SAMPLE]
    encoded = sample.encode(errors="replace")
    if sample.isascii():
        return encoded.lower(), "en" if sample and not sample.isspace() else ""
    if _SIGNS.fullmatch(encoded.translate(None, _ASCII).decode()):
        return (encoded := encoded.lower()), _if_english(encoded)
    if (sample := sample.lower()).isascii():
        return _sample(sample)
    sample = unicodedata.normalize("NFC", sample)
    encoded = sample.encode(errors="replace")
    others = encoded.translate(None, _ASCII).decode()
    for language, letters, share in _SCRIPTS if _ANY_SCRIPT.search(others) else ():
        if len(letters.findall(others)) > share * len(sample):
            return b"", language
    spaced = _OTHER_SPACES.sub(" ", sample).encode(errors="replace") if _OTHER_SPACES.search(others) else encoded
    return spaced, _if_english(encoded)


def _if_english(sample: bytes) -> str:
    return "en" if _ONLY_ENGLISH.search(b" %s " % sample) else ""

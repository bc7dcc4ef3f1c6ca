"""The built-in fields' values, which follow from a document."""

from collections.abc import Iterator, Sequence
from urllib.parse import urlsplit

import numpy as np

from sontra.index.segment.column import Column
from sontra.index.segment.column_writer import keyword_column, number_column
from sontra.index.topic_tree import section_topic
from sontra.records import Document
from sontra.text.language import guess_languages

_GUESSED_AT_ONCE = 256


def built_in_columns(documents: Sequence[Document]) -> dict[str, Column]:
    """All but `type`, which is the segment's."""
    dated = np.array([one.date is not None for one in documents])
    addresses = [one.page or one.url for one in documents]
    topics = [one.topic or (section_topic(at) if at else "") for one, at in zip(documents, addresses, strict=True)]
    return {
        "site": keyword_column([_site(address) if address else "" for address in addresses]),
        "topic": keyword_column(topics),
        "language": keyword_column(_languages(documents)),
        "filetype": keyword_column([one.filetype for one in documents]),
        "date": number_column(np.array([one.date or 0 for one in documents]), dated),
    }


def _languages(documents: Sequence[Document]) -> Iterator[str]:
    for first in range(0, len(documents), _GUESSED_AT_ONCE):
        some = documents[first : first + _GUESSED_AT_ONCE]
        guesses = iter(guess_languages([one.text or one.title for one in some if not one.language]))
        yield from [one.language or next(guesses) for one in some]


def _site(address: str) -> str:
    try:
        return urlsplit(address).hostname or ""
    except ValueError:
        return ""

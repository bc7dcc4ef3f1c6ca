"""The built-in fields' values, which follow from a document."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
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
    addresses, dates = [one.page or one.url for one in documents], [one.date for one in documents]
    return {
        "site": keyword_column([_site(address) if address else "" for address in addresses]),
        "topic": keyword_column(map(_topic, [one.topic for one in documents], addresses)),
        "language": keyword_column(_languages(documents)),
        "filetype": keyword_column([one.filetype for one in documents]),
        "date": number_column(np.array([date or 0 for date in dates]), np.array([date is not None for date in dates])),
    }


def _topic(given: str, address: str | None) -> str:
    return given or (section_topic(address) if address else "")


def _languages(documents: Sequence[Document]) -> Iterator[str]:
    for first in range(0, len(documents), _GUESSED_AT_ONCE):
        some = documents[first : first + _GUESSED_AT_ONCE]
        guesses = iter(guess_languages([one.text or one.title for one in some if not one.language]))
        yield from [one.language or next(guesses) for one in some]


def _site(address: str) -> str:
    return _host("/".join(address.split("/", 3)[:3]))


@lru_cache(maxsize=1024)
def _host(origin: str) -> str:
    try:
        return urlsplit(origin).hostname or ""
    except ValueError:
        return ""

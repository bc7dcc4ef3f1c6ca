"""The default ranking's constants. The manual's page on ranking says how they were chosen and what they achieve."""

import math
from functools import lru_cache

from sontra.index.segment.fields import Field
from sontra.search.messages import Scoring

K1 = 2.0
# Field: (weight, b). The opening is measured against the body's length.
FIELDS = {
    Field.TITLE: (4.0, 0.6),
    Field.DESCRIPTION: (1.5, 0.5),
    Field.KEYWORDS: (1.5, 0.5),
    Field.URL: (2.0, 0.5),
    Field.HEADINGS: (5.0, 0.4),
    Field.DEFINED: (12.0, 0.1),
    Field.LINE_STARTS: (2.5, 0.2),
    Field.TITLE_EXACT_MATCH: (6.0, 0.0),
    Field.OPENING: (1.6, 0.8),
    Field.BODY: (1.0, 0.8),
    Field.LINK_TEXT: (5.0, 0.3),
}

COMPOUND = 1.4
"""An identifier as a whole, beside its parts."""
PART = 0.5
"""A word of an identifier that is known as a whole."""
EXACT_MATCH = 0.4
"""The query is all of a title, heading or link text."""
ADDRESS = 3.0
"""The query holds the document's whole address."""
HYPHENATED = 0.2
PHRASE = 0.5
SYNONYM = 0.7
RESPACED = 0.7
"""Two words where one was typed, or one where two were."""
NUMBER = 1.4
"""A telephone number, or a reference such as 15/2020/NĐ-CP, beside its parts."""
TYPED_WORD = 0.65
"""The share of a lone word's score that other words with its stem do not earn. A query's words divide it among them,
since each tells the sense of the others."""
OTHER_ACCENTS = 0.03
"""A word typed with accents, where it is found with others or none."""
SINGLE_CHARACTER = 0.2
"""One Han character or kana of a longer run."""
SUBWORD = 0.5
"""A part of a name like closePeriod that no document has whole."""

PAIR = 0.9
"""Two of the query's words side by side. It does not grow with rarity: common words gain most by being a pair."""
NEAR = 0.2
"""Two words that are only near each other, against 1 for standing as in the query."""
NEAR_WORDS = 6
NEAR_OCCURRENCES = 32
"""Proximity is looked for around so many of a word's first occurrences in a document, which bounds its cost."""
WINDOW_WORDS = 14
"""On either side."""
WINDOW = 0.25
"""What a word adds again for being in the document's best passage."""
VIETNAMESE_PAIR, VIETNAMESE_WINDOW = 2.2, 1.4
"""A syllable means little away from its neighbours."""
VIETNAMESE_NAME = 1.4
"""A syllable typed with a capital inside the query is part of a name, which has no other wording."""
IDF_POWER = 1.2
"""The power of idf. Above 1, it quiets the common words that no list of stop words has."""
COVERAGE = 0.25
"""The share of a score that depends on how much of the query matched."""
PAGE_RANK = 0.25
"""The most that links can add to a score."""
HALF_PAGE_RANK = 3
"""The doublings of a page's rank that earn half of that."""
PREFERRED_TOPIC = 1.25
PREFERRED_SECTION = 1.03
"""Where no topics are configured: a site's folders say less of what a page is about."""
MEDIA = 0.4
LISTING = 0.35
"""A page that mostly quotes others, unless the query is its own name."""
AGE, HALF_AGE = 0.1, 1461
"""The most that age takes from a score, and the days that take half of that."""
SUPERSEDED = 0.85
"""An edition of something that comes every year, where there is a later one."""
EARLIER_PERIOD = 0.9
"""A notice for a term, month or round, where there is one for a later."""
NAMED_YEAR = 1.15
"""A page of the year that the query names. Age then does not count."""

MEANING = 1.0
"""What a lead of 1 in similarity adds, against the sum of the weights of the query's words, pairs and window."""
HALF_MEANING = 2
"""The words of a query that gets half of that. A word or two is often a name, and gives a model little to go on."""
GUESSED_ACCENTS = 0.25
"""What a syllable counts for in that weight, where no neighbour in the collection speaks for its accents."""
NEAREST, MOST_ADDED = 500, 100
"""So many documents gain by their meaning, and so many of the nearest can be hits with none of the words."""
CHANCE_DEVIATION = 0.1
"""Of the likeness of unrelated texts, where 0 is their mean and 1 is the same text."""
LEAST_LIKENESS, CLEAR_LIKENESS = 0.3, 0.5
"""The bounds on what a document needs to be a hit with none of the words."""

_PLAIN_K1, _PLAIN_B = 1.2, 0.75
_TYPICAL_IDF = 3.0
_TYPICAL_LENGTHS = (8, 25, 8, 5, 20, 20, 40, 1, 500, 500, 20)


def idf(documents: int, document_frequency: int) -> float:
    """An unknown term weighs as if it were in one document."""
    document_frequency = max(document_frequency, 1)
    return math.log(1 + (max(documents, document_frequency) - document_frequency + 0.5) / (document_frequency + 0.5))


def steep_idf(documents: int, document_frequency: int) -> float:
    return _TYPICAL_IDF * math.pow(idf(documents, document_frequency) / _TYPICAL_IDF, IDF_POWER)


@lru_cache(maxsize=8)
def field_scoring(words: tuple[int, ...], documents: tuple[int, ...]) -> Scoring:
    averages = [words[n] / documents[n] if documents and documents[n] else _TYPICAL_LENGTHS[n] for n in Field]
    bases = tuple((1 - b) / weight for weight, b in FIELDS.values())
    return Scoring(K1, bases, tuple(b / weight / averages[field] for field, (weight, b) in FIELDS.items()))


@lru_cache(maxsize=8)
def plain_scoring(words: tuple[int, ...], documents: int) -> Scoring:
    total = words[Field.TITLE] + words[Field.BODY] if words else 0
    average = total / documents if total else _TYPICAL_LENGTHS[Field.BODY]
    return Scoring(_PLAIN_K1, (1 - _PLAIN_B,), (_PLAIN_B / average,), plain=True)

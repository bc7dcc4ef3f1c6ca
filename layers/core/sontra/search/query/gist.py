"""What of a query is embedded, and how much of it is ordinary language."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from sontra.search import weights
from sontra.search.query.analysis import QueryToken
from sontra.search.query.edits import Edit, adjacent_runs, edited, lacks_accents, placed_words
from sontra.search.query.parser import Clause, Query
from sontra.search.query.planning import Plan
from sontra.text.english import STOP_WORDS
from sontra.text.syllables import sound
from sontra.text.terms import analyse_text

_CHUNK = re.compile(r"\S+")
_REFERENCE = re.compile(r"\W*\d+/")
_LONGEST_ACRONYM = 5


class Gist(NamedTuple):
    text: str
    """Without operators, signs and excluded words, and with accents if it was typed without any."""
    words: int
    """The ordinary ones, less stop words."""
    ordinary_share: float
    """Of its words' idf, the share that is not in an identifier, address or number. Guessed words count less."""
    has_known_word: bool
    documents: int
    """In the collection."""
    unknown: frozenset[str]
    """The ordinary words that no document has."""
    guessed: tuple[int, ...]
    """Where the syllables start in the text whose accents the collection cannot settle."""

    def is_mended_by(self, corrected: str) -> bool:
        """Where a correction leaves unknown words, the query is likelier in other words than mistyped."""
        return self.unknown.isdisjoint(word.text for word in analyse_text(corrected).words)


def gist_of(query: Query, plan: Plan, documents: int) -> Gist | None:
    """None if it has no ordinary word but in codes such as BM-07. The start of a word is not one."""
    tokens = [plan.tokens[number] for number in plan.counted]
    clauses = {clause.start: clause for clause in query.clauses if _is_whole(clause, plan)}
    ordinary = [one for one in tokens if one.clause.start in clauses and _is_ordinary(one)]
    if all(_has_digit(_chunk(one)) for one in ordinary):
        return None
    text, guessed = _with_accents(query, plan)
    trusted = sum(
        plan.idf(one.word.exact) * (weights.GUESSED_ACCENTS if one.clause.start + one.word.start in guessed else 1)
        for one in ordinary
    )
    text = " ".join(text[start : start + len(clause.text)] for start, clause in clauses.items())
    text = text.encode(errors="replace").decode()  # a terminal can give half a character
    unknown = [one.word.text for one in ordinary if not plan.statistics[one.word.term].documents]
    return Gist(
        text.lower() if text.isupper() and len(text) > _LONGEST_ACRONYM else text,
        len(ordinary),
        trusted / sum(plan.idf(one.word.exact) for one in tokens),
        len(unknown) < len(ordinary),
        documents,
        frozenset(unknown),
        tuple(_within(clauses.values(), guessed)),
    )


def _is_whole(clause: Clause, plan: Plan) -> bool:
    """A word that is being typed and could go on is taken as it stands, if some document has it so."""
    if not clause.prefix:
        return True
    return not clause.text.endswith("*") and plan.statistics[clause.analysis.words[-1].exact].documents > 0


def _is_ordinary(token: QueryToken) -> bool:
    """Nor are the letters of a reference such as 81/2021/NĐ-CP."""
    is_code = _has_digit(token.word.text) or _REFERENCE.match(_chunk(token))
    return not (token.name or token.word.subwords or is_code or "://" in token.clause.text)


def _chunk(token: QueryToken) -> str:
    """All between the spaces around it."""
    return next(found[0] for found in _CHUNK.finditer(token.clause.text) if found.end() > token.word.start)


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _within(clauses: Iterable[Clause], places: Collection[int]) -> Iterator[int]:
    """From places in the query to those in its clauses, joined by spaces."""
    start = 0
    for clause in clauses:
        yield from (start + word.start for word in clause.analysis.words if clause.start + word.start in places)
        start += len(clause.text) + 1


def _with_accents(query: Query, plan: Plan) -> tuple[str, set[int]]:
    """Of the same length; and where the syllables start that no neighbour speaks for, which get their commonest."""
    words, model, edits = [word for clause in query.clauses for word in placed_words(clause)], plan.bigrams, []
    open_words, guessed = [word for word in words if plan.vietnamese or word.text not in STOP_WORDS], set()
    for run in adjacent_runs(query.text, open_words) if all(word.text.isascii() for word in words) else ():
        readings = [model.readings(word.text) for word in run]
        for word, own, chosen in zip(run, readings, model.restore_accents(readings), strict=True):
            syllable = chosen or (max(own, key=own.__getitem__, default="") if plan.vietnamese else "")
            if plan.vietnamese and not chosen and sound(word.text):
                guessed.add(word.start)
            if lacks_accents(word, syllable) and len(syllable) == word.end - word.start:
                edits.append(Edit(word.start, word.end, syllable))
    return edited(query.text, edits), guessed

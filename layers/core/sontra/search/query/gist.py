"""What of a query is embedded, and how much of it is ordinary language."""

from typing import NamedTuple

from sontra.search.query.analysis import QueryToken
from sontra.search.query.edits import Edit, adjacent_runs, edited, lacks_accents, placed_words
from sontra.search.query.parser import Clause, Query
from sontra.search.query.planning import Plan


class Gist(NamedTuple):
    text: str
    """Without operators, signs and excluded words, and with accents if it was typed without any."""
    words: int
    """The ordinary ones, less stop words."""
    ordinary_share: float
    """Of its words' idf, the share that is not in an identifier, address or number. Those mean only themselves."""
    has_known_word: bool
    documents: int
    """In the collection."""


def gist_of(query: Query, plan: Plan, documents: int) -> Gist | None:
    """None if it has no ordinary word. The start of a word is not one."""
    tokens = [plan.tokens[number] for number in plan.counted]
    clauses = {clause.start: clause for clause in query.clauses if _is_whole(clause, plan)}
    if not (ordinary := [one.word for one in tokens if one.clause.start in clauses and _is_ordinary(one)]):
        return None
    text = _with_accents(query, plan).encode(errors="replace").decode()  # a terminal can give half a character
    return Gist(
        " ".join(text[start : start + len(clause.text)] for start, clause in clauses.items()),
        len(ordinary),
        sum(plan.idf(word.exact) for word in ordinary) / sum(plan.idf(one.word.exact) for one in tokens),
        any(plan.statistics[word.term].documents for word in ordinary),
        documents,
    )


def _is_whole(clause: Clause, plan: Plan) -> bool:
    """A word that is being typed and could go on is taken as it stands, if some document has it so."""
    if not clause.prefix:
        return True
    return not clause.text.endswith("*") and plan.statistics[clause.analysis.words[-1].exact].documents > 0


def _is_ordinary(token: QueryToken) -> bool:
    return not (
        token.name or token.word.subwords or any(map(str.isdigit, token.word.text)) or "://" in token.clause.text
    )


def _with_accents(query: Query, plan: Plan) -> str:
    """Of the same length. Where no neighbour speaks for a reading, a Vietnamese query gets the commonest."""
    words, model, edits = [word for clause in query.clauses for word in placed_words(clause)], plan.bigrams, []
    for run in adjacent_runs(query.text, words) if all(word.text.isascii() for word in words) else ():
        readings = [model.readings(word.text) for word in run]
        for word, own, chosen in zip(run, readings, model.restore_accents(readings), strict=True):
            syllable = chosen or (max(own, key=own.__getitem__, default="") if plan.vietnamese else "")
            if lacks_accents(word, syllable) and len(syllable) == word.end - word.start:
                edits.append(Edit(word.start, word.end, syllable))
    return edited(query.text, edits)

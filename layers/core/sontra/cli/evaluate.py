"""`sontra eval`."""

import re
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote

import click

from sontra import limits
from sontra.cli.target import Target, with_target
from sontra.cli.terminal import show, show_json, tell
from sontra.cluster.copies import all_shard_copies
from sontra.errors import BadInput, Unavailable
from sontra.evaluation.judgements import Judged, read_judged
from sontra.evaluation.metrics import Metrics, mean_scores, score_hits, without_syntax
from sontra.evaluation.resolving import resolve_judgements, searchable_documents
from sontra.operations.wording import counted, listed
from sontra.search.results import Hit, Results
from sontra.text.vietnamese import fold

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_PROGRESS_SECONDS = 3


@click.command("eval")
@click.argument("queries", type=_FILE)
@click.argument("qrels", type=_FILE, required=False)
@click.option(
    "--depth", type=click.IntRange(1, limits.HITS_PER_PAGE), default=10, show_default=True, help="Hits scored."
)
@click.option("--first", type=click.IntRange(1), metavar="N", help="Take only the first N judged queries.")
@click.option("--strip-syntax", is_flag=True, help="Treat quotes, leading signs and operators as punctuation.")
@click.option("--strip-accents", is_flag=True, help="Type the queries without accents.")
@click.option("--match", type=click.Choice(["any", "all"]), default="any", help="As for `sontra search`.")
@click.option("--ranking", type=click.Choice(["default", "bm25"]), default="default", help="As for `sontra search`.")
@click.option("--meaning/--no-meaning", default=True, help="As for `sontra search`.")
@click.option("--run", type=click.File("w", encoding="utf-8"), help="Also write the rankings as a TREC run.")
@click.option("--json", "as_json", is_flag=True, help="Print the means and each query's scores as JSON.")
@with_target
def eval_command(
    target: Target,
    queries: Path,
    qrels: Path | None,
    depth: int,
    first: int | None,
    strip_syntax: bool,
    strip_accents: bool,
    run: IO[str] | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Score the ranking on judged queries: MRR, nDCG and recall.

    QUERIES is JSON Lines with `text`. The right answers are in QRELS (BEIR's or TREC's form), or in each line as
    `paths`, `urls` or `ids`.
    """
    judged = [_as_typed(query, strip_syntax, strip_accents) for query in _judged(queries, qrels)[:first]]
    scores = []
    with target.open() as engine:
        judged, unknown, warnings = resolve_judgements(judged, searchable_documents(all_shard_copies(engine.node)))
        for warning in warnings:
            tell(warning)
        _report_unknown(judged, unknown)
        for query, hits in _ask(
            judged, lambda text: engine.search(text, limit=depth, facets=False, all_groups=True, **options)
        ):
            scores.append(score_hits(query, hits, depth))
            if run:
                # The rank stands in for the score, so that other tools keep the order of ties.
                run.writelines(
                    f"{_one_word(query.id)} Q0 {_one_word(hit.id)} {at} {-at} sontra\n"
                    for at, hit in enumerate(hits, 1)
                )
    _report(judged, scores, unknown, depth, as_json)


def _judged(queries: Path, qrels: Path | None) -> list[Judged]:
    named = read_judged(queries, qrels)
    every = [query for query in named if query.text]
    judged = [query for query in every if query.grades]
    if not judged:
        remedy = f"none has an id that {qrels} names" if qrels else "give a qrels file, or `paths`, `urls` or `ids`"
        raise BadInput(f"{queries} has no judged query: {remedy}")
    if len(judged) < len(every):
        among = counted(len(every), "query", "queries")
        tell(f"Left out for having no judgements: {len(every) - len(judged):,} of {among}")
    if absent := [query.id for query in named if not query.text]:
        tell(f"Left out for being in {qrels} but not in {queries}: {listed(absent)}")
    return judged


def _report_unknown(judged: list[Judged], unknown: list[str]) -> None:
    relevant = {name for query in judged for name, grade in query.grades.items() if grade > 0}
    if not relevant:
        raise BadInput("no judgement has a grade above zero, so every score would be 0")
    if len(unknown) == len(relevant):
        raise BadInput(f"no relevant document is in the index, so every score would be 0: {listed(unknown)}")
    if unknown:
        share = f"{len(unknown):,} of {counted(len(relevant), 'relevant document')}"
        tell(f"Not in the index, and so counted as missed: {share} ({listed(unknown)})")


def _one_word(name: str) -> str:
    return re.sub(r"\s", lambda space: quote(space[0]), name)


def _as_typed(query: Judged, strip_syntax: bool, strip_accents: bool) -> Judged:
    text = without_syntax(query.text) if strip_syntax else query.text
    return query._replace(text=fold(text) if strip_accents else text)


def _ask(judged: list[Judged], search: Callable[[str], Results]) -> Iterator[tuple[Judged, list[Hit]]]:
    told = time.monotonic()
    for number, query in enumerate(judged, 1):
        try:
            results = search(query.text)
        except BadInput as error:
            raise BadInput(f"query {query.id}: {error}") from None
        if results.partial:
            raise Unavailable(f"the reply to query {query.id} is partial, so the scores would mislead")
        if results.meaning == "unavailable":
            raise Unavailable(f"the model did not embed query {query.id}, so the scores would mislead")
        yield query, results.hits
        if time.monotonic() - told > _PROGRESS_SECONDS:
            told = time.monotonic()
            tell(f"Asked {number:,} of {len(judged):,}")


def _report(judged: list[Judged], scores: list[Metrics], unknown: list[str], depth: int, as_json: bool) -> None:
    mean = mean_scores(scores)
    if as_json:
        each = [{"id": query.id, "text": query.text, **_named(one)} for query, one in zip(judged, scores, strict=True)]
        show_json({"queries": len(judged), "depth": depth, **_named(mean), "unknown": unknown, "each": each})
        return
    show(f"{'queries':<11}{len(judged):,}")
    for name, value in (("MRR", mean.mrr), ("nDCG", mean.ndcg), ("recall", mean.recall)):
        show(f"{f'{name}@{depth}':<11}{value:.4f}")


def _named(scores: Metrics) -> dict[str, float]:
    return {"mrr": scores.mrr, "ndcg": scores.ndcg, "recall": scores.recall}

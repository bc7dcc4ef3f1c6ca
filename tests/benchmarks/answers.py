"""How often the passages that an assistant gets hold the paragraph that answers its question.

    python -m tests.benchmarks.answers FOLDER [--queries 500] [--prefix test-]

FOLDER has corpus.jsonl, queries.jsonl and qrels.tsv in BEIR's layout, with a paragraph for each document. Consecutive
paragraphs are joined into long documents, so that the right one must be chosen within a hit as well as among hits.
"""

import argparse
import json
import random
import statistics
import tempfile
import time
from pathlib import Path

import sontra

PARAGRAPHS = 25
BUDGETS = (2000, 8000)


def lines_of(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def holds(texts, paragraph):
    """All of it, though a long one comes as several passages."""
    pieces = {line for text in texts for line in text.split("\n") if line in paragraph}
    return len(" ".join(pieces)) >= len(paragraph)


def measure(engine, questions):
    snippets = [(engine.search(question).hits[:1], answer) for question, answer in questions]
    within = statistics.mean(
        any(hit.snippet.strip("… ")[40:120] in answer for hit in hits) for hits, answer in snippets
    )
    print(f"The first snippet is from it: {within:.1%}")
    for budget in BUDGETS:
        started, whole, first = time.process_time(), [], []
        for question, answer in questions:
            texts = [one.text for one in engine.passages(question, budget=budget).passages]
            whole.append(holds(texts, answer))
            first.append(any(line in answer for text in texts[:1] for line in text.split("\n")))
        took = (time.process_time() - started) / len(questions) * 1000
        print(
            f"{budget:,} characters: all of it {statistics.mean(whole):.1%}, "
            f"in the first passage {statistics.mean(first):.1%}, {took:.0f} ms of processor time"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--queries", type=int, default=500)
    parser.add_argument("--prefix", default="", help="Only the queries whose ids begin so.")
    options = parser.parse_args()
    corpus = {one["_id"]: " ".join(one["text"].split()) for one in lines_of(options.folder / "corpus.jsonl")}
    answers = dict(line.split("\t")[:2] for line in (options.folder / "qrels.tsv").read_text().splitlines()[1:])
    queries = [one for one in lines_of(options.folder / "queries.jsonl") if one["_id"].startswith(options.prefix)]
    chosen, texts = random.Random(0).sample(queries, options.queries), list(corpus.values())
    with tempfile.TemporaryDirectory() as folder, sontra.open(folder, create=True) as engine:
        starts = range(0, len(texts), PARAGRAPHS)
        engine.add({"id": str(at), "text": "\n".join(texts[at : at + PARAGRAPHS])} for at in starts)
        engine.wait()
        measure(engine, [(one["text"], corpus[answers[one["_id"]]]) for one in chosen])


if __name__ == "__main__":
    main()

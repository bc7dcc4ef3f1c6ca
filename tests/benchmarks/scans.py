"""How well scans are found, against the same passages as clean text, and how many pages a second are recognised.

    python -m tests.benchmarks.scans SCRATCH FOLDER [--passages 100] [--questions test-]

The folder has corpus.jsonl, queries.jsonl and qrels.tsv. Passages are drawn from those of the questions whose ids begin
as `--questions` says. Each is printed in 12 points at 200 dpi, skewed by one to four degrees, blurred, shaded, given
grain and dust, and saved as a JPEG in a PDF. Every tenth is also on its side or upside down. They are searched alone,
and then among the rest of the corpus as clean text.
"""

import argparse
import json
import os
import random
import time
from pathlib import Path
from statistics import fmean

import sontra
from tests.support.scans import VIETNAMESE_FONT, printed, saved, scanned


def read_lines(path):
    return {one["_id"]: one["text"] for one in map(json.loads, path.read_text().splitlines())}


def write_files(scratch, passages):
    rng = random.Random(2)
    for kind in ("clean", "scans"):
        (scratch / kind).mkdir(parents=True)
    for number, (name, text) in enumerate(passages.items()):
        (scratch / "clean" / f"{name}.txt").write_text(text)
        sheet = scanned(printed(text, font=VIETNAMESE_FONT), rng.choice((-1, 1)) * rng.uniform(1, 4), number)
        sheet = sheet.rotate(0 if number % 10 else rng.choice((90, 180, 270)), expand=True)
        (scratch / "scans" / f"{name}.pdf").write_bytes(saved(sheet, "PDF", resolution=200, quality=60))


def mrr(engine, questions):
    def reciprocal_rank(text, answer):
        names = [Path(hit.id).stem for hit in engine.search(" ".join(text.replace('"', " ").split()), limit=10).hits]
        return 1 / (names.index(answer) + 1) if answer in names else 0

    return fmean(reciprocal_rank(*question) for question in questions)


def measure(scratch, kind, questions, others):
    """The MRR@10 alone and among the others, and the seconds of recognition by the clock and of the processor."""
    with sontra.open(scratch / f"{kind}-engine", create=True) as engine:
        engine.crawl(scratch / kind)
        began, used = time.monotonic(), sum(os.times()[:4])
        engine.crawl(scratch / kind, ocr=True)
        seconds = time.monotonic() - began, sum(os.times()[:4]) - used
        alone = mrr(engine, questions)
        engine.add({"id": name, "text": text} for name, text in others.items())
        engine.wait()
        return (alone, mrr(engine, questions)), seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--passages", type=int, default=100)
    parser.add_argument("--questions", default="test-")
    given = parser.parse_args()
    corpus, queries = read_lines(given.folder / "corpus.jsonl"), read_lines(given.folder / "queries.jsonl")
    judged = [line.split("\t")[:2] for line in (given.folder / "qrels.tsv").read_text().splitlines()[1:]]
    judged = [(query, answer) for query, answer in judged if query.startswith(given.questions)]
    chosen = random.Random(1).sample(sorted({answer for _, answer in judged}), given.passages)
    questions = [(queries[query], answer) for query, answer in judged if answer in chosen]
    write_files(given.scratch, {name: corpus.pop(name) for name in chosen})
    clean, _ = measure(given.scratch, "clean", questions, corpus)
    scans, (seconds, processor) = measure(given.scratch, "scans", questions, corpus)
    print(f"{len(chosen)} passages, {len(questions)} questions")
    for where, wanted, found in zip(("alone", f"among {len(corpus)} others"), clean, scans, strict=True):
        print(f"MRR@10 {where}: clean {wanted:.4f}, scans {found:.4f}, {found / wanted:.1%}")
    print(f"{len(chosen) / seconds:.2f} pages a second; {len(chosen) / processor:.2f} for a second of one core")


if __name__ == "__main__":
    main()

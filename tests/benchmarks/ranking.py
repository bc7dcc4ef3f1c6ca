"""Ranking quality, through the `sontra` command and its default configuration.

    python -m tests.benchmarks.ranking SCRATCH FOLDER... [--regions a,b,c] [--meaning]

A folder with corpus.jsonl, queries.jsonl and qrels.tsv is imported, and scored by nDCG@10 on its first 1,000 queries.
Any other is served on loopback, crawled, and scored by MRR@10 on FOLDER.queries.jsonl, also with a typo in each query.
With --regions, it is built a second time in those regions and every page of results is compared.
With --meaning, it is then embedded with the default model, and scored again.
"""

import argparse
import random
import re
import shutil
import string
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean, median

from msgspec.structs import replace

import sontra
from sontra.evaluation.judgements import read_judged
from sontra.evaluation.metrics import score_hits, without_syntax
from sontra.text.vietnamese import fold
from tests.support.site import FolderSite


def command(*arguments):
    program = Path(sys.executable).with_name("sontra")
    subprocess.run([program, *map(str, arguments)], check=True, capture_output=True)


@contextmanager
def filling(folder):
    """The arguments that fill an engine from the folder."""
    if (folder / "corpus.jsonl").exists():
        yield "import", folder / "corpus.jsonl"
    else:
        with FolderSite(folder) as site:
            yield "crawl", "--delay", "0", site.url("/")


def with_typo(text, rng):
    """One letter of the longest word dropped, added, changed or swapped with the next."""
    word = max(re.findall(r"[^\W\d_]+", text), key=len)
    while True:
        at, letter = rng.randrange(len(word)), rng.choice(string.ascii_lowercase)
        head, tail = word[:at], word[at:]
        typed = head + rng.choice([tail[1:], letter + tail, letter + tail[1:], tail[:2][::-1] + tail[2:]])
        if typed.lower() != word.lower():
            return text.replace(word, typed, 1)


def mean(engine, judged, measure, retype=lambda text: text):
    return fmean(getattr(score_hits(one, whole(engine, retype(one.text)).hits, 10), measure) for one in judged)


def whole(engine, text):
    reply = engine.search(text)
    assert not reply.partial and reply.meaning != "unavailable", text
    return reply


def report_site(engine, judged):
    rng = random.Random(1)

    def corrected(text):
        typed = with_typo(text, rng)
        return engine.search(typed, limit=0).did_you_mean or typed

    clean, mended = mean(engine, judged, "mrr"), mean(engine, judged, "mrr", corrected)
    return f"MRR@10 {clean:.3f}; with a typo, corrected, {mended:.3f} ({mended / clean:.0%})"


def report_collection(engine, judged):
    text = f"nDCG@10 {mean(engine, judged, 'ndcg'):.4f}"
    if sum(fold(one.text) != one.text for one in judged) > len(judged) / 2:
        text += f"; without accents {mean(engine, judged, 'ndcg', fold):.4f}"
    return text


def report_meaning(engine, judged, report):
    """The timed queries are new to the router, which remembers vectors. The ten before them warm it."""
    started = time.process_time()
    engine.meaning_on()
    embedding = time.process_time() - started
    replies = [whole(engine, one.text) for one in judged[:210]][10:]
    warm = median(reply.took_ms for reply in replies if reply.meaning)
    return f"with meaning {report(engine, judged)}; embedded in {embedding:.0f} s of CPU; median search {warm:.1f} ms"


def pages(engine, judged):
    replies = (engine.search(one.text) for one in judged)
    return [(reply.total, reply.facets, [replace(hit, region="") for hit in reply.hits]) for reply in replies]


def measure(folder, scratch, regions, meaning=False):
    imported = (folder / "corpus.jsonl").exists()
    files = (folder / "queries.jsonl", folder / "qrels.tsv") if imported else (Path(f"{folder}.queries.jsonl"), None)
    judged = [one._replace(text=without_syntax(one.text)) for one in read_judged(*files)[:1000]]
    one, several = scratch / folder.name, scratch / f"{folder.name}-regions"
    with filling(folder) as arguments:
        for data, options in [(one, ()), *[(several, ("--regions", regions))] * bool(regions)]:
            shutil.rmtree(data, ignore_errors=True)
            command(*arguments, "--data", data, *options)
    with sontra.open(one) as engine:
        report = report_collection if imported else report_site
        text = report(engine, judged)
        if regions:
            with sontra.open(several) as other:
                same = sum(a == b for a, b in zip(pages(engine, judged), pages(other, judged), strict=True))
            text += f"; {same} of {len(judged)} pages identical in regions {regions}"
        print(f"{folder.name:12} {engine.status().documents:6,} documents  {text}", flush=True)
        if meaning:
            print(f"{'':29}{report_meaning(engine, judged, report)}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--regions")
    parser.add_argument("--meaning", action="store_true")
    given = parser.parse_args()
    for each in given.folders:
        measure(each, given.scratch, given.regions, given.meaning)

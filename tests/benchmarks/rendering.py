"""Rendering speed: `python -m tests.benchmarks.rendering SITE_FOLDER [--pages N] [--runs N]`.

It prints pages a second for a docsify and a React application, from the command's start until all is searchable. Then
it crawls the folder, which should need neither reader, with and without `--render --ocr`.
"""

import argparse
import json
import statistics
from functools import partial

from tests.benchmarks.crawl import run, timed
from tests.support.applications import docsify_site, react_site
from tests.support.crawling import word
from tests.support.site import FolderSite, Site


def crawl(flags, start, folder):
    command = ["-c", "from sontra.cli.main import main; main()", "crawl", "--delay", "0", "--json", "--data", folder]
    source = json.loads(run([*command, *flags, start]))["status"]["sources"][0]
    assert not (flags and {"needs_render", "render_failed"} & source["causes"].keys()), source["causes"]
    return source["pages"]


def applications(count):
    texts = {word(page): " ".join(word(300 * page + at) for at in range(300)) for page in range(count)}
    yield "docsify", docsify_site({name: f"# {name}\n\n{text}" for name, text in texts.items()})
    yield "React", react_site({name: (name, text) for name, text in texts.items()})


def rates(count):
    for name, pages in applications(count):
        with Site(pages) as site:
            seconds, _, indexed = timed(partial(crawl, ["--render"]), site.url())
        print(f"{name}: {indexed} pages in {seconds:.1f} s, {indexed / seconds:.2f} pages a second")


def overhead(folder, runs):
    with FolderSite(folder) as site:
        start, ways = site.url("/index.html"), ([], ["--render", "--ocr"])
        rounds = [[timed(partial(crawl, flags), start) for flags in ways] for _ in range(runs)]
    off, on = ([statistics.median(some) for some in zip(*way, strict=True)] for way in zip(*rounds, strict=True))
    for name, (seconds, cpu, pages) in (("Without", off), ("With both", on)):
        print(f"{name}: {pages:,.0f} pages in {seconds:.2f} s ({cpu:.2f} s of CPU)")
    print(f"With both it takes {on[0] / off[0]:.3f} times as long, and {on[1] / off[1]:.3f} times the CPU")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--pages", type=int, default=50, help="in each application; 0 leaves them out")
    parser.add_argument("--runs", type=int, default=5, help="of the folder; 0 leaves it out")
    arguments = parser.parse_args()
    if arguments.pages:
        rates(arguments.pages)
    if arguments.runs:
        overhead(arguments.folder, arguments.runs)


if __name__ == "__main__":
    main()

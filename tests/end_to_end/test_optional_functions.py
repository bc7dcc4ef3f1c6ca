"""The optional functions under AWS's runtime client, started by the schedule, with what their images would set."""

import json
import os
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from sontra.crawl.render.chromium import require_chromium
from sontra.extract.scans.tesseract import has_tesseract
from sontra.meaning.preparing import prepare
from sontra.operations.config.meaning import turn_on
from sontra.operations.membership import configure
from sontra.operations.monitoring.status import read_status
from sontra.operations.sources.managing import add_source
from tests.support.applications import data, shell
from tests.support.aws import REGIONS, Moto, environment
from tests.support.lambdas import Lambdas, http_event
from tests.support.models import EmbeddingServer
from tests.support.scans import printed, scan_pdf
from tests.support.site import Reply, Site, links, page

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Lambda's runtime client is for Linux")


@contextmanager
def deployed(folder, function):
    with Moto() as aws:
        stack = aws.stack(optional=function)
        with Lambdas(stack.deployment, folder) as aws.lambdas:
            configure(stack.node, REGIONS[:1])
            yield aws.lambdas, stack.node
            assert aws.lambdas.failures == []


def tick(lambdas):
    lambdas.invoke(REGIONS[0], "schedule", {})
    lambdas.wait()


def runs_of(lambdas, function):
    return sum(line["event"] == "function" and line["function"].endswith(f"-{function}") for line in lambdas.logs())


def found(lambdas, query):
    reply = lambdas.invoke(REGIONS[0], "router", http_event("/search", f"q={query}"))
    return [hit["url"] for hit in json.loads(reply["body"])["hits"]]


def recording(program, script):
    """A script that writes down its arguments and environment, and then becomes the program."""
    script.write_text(f'#!/bin/sh\n(echo "$@"; env) > "$0.seen"\nexec "{program}" "$@"\n')
    script.chmod(0o755)
    return os.fspath(script)


@pytest.mark.browser
def test_the_render_function_reads_an_application_in_a_browser_that_has_no_credentials(tmp_path):
    pages = {"/": shell('show(await (await fetch("/a")).json())'), "/a": data("Scholarships")}
    chromium = recording(require_chromium(), tmp_path / "chromium")
    secret = {"AWS_SECRET_ACCESS_KEY": "of-the-role"}
    with (
        Site(pages) as site,
        environment(SONTRA_CHROMIUM=chromium, **secret),
        deployed(tmp_path, "render") as (lambdas, node),
    ):
        add_source(node, site.url("/"), {"delay": 0, "allow_private": True, "render": True})
        tick(lambdas)
        assert found(lambdas, "scholarships") == [site.url("/")]
        assert (runs_of(lambdas, "render"), runs_of(lambdas, "crawl")) == (1, 0)
    seen = Path(f"{chromium}.seen").read_text()
    assert "--no-zygote" in seen and "HOME=/tmp" in seen
    assert "of-the-role" not in seen and "AWS_" not in seen and "SONTRA_" not in seen


@pytest.mark.slow
@pytest.mark.skipif(not has_tesseract(), reason="Tesseract is not installed")
def test_the_ocr_function_reads_a_scan_once(tmp_path):
    notice = scan_pdf(printed("The university grants scholarships to the students of every faculty this year. " * 6))
    pages = {"/": page("Notices " + links("/notice.pdf")), "/notice.pdf": Reply(notice, type="application/pdf")}
    with Site(pages) as site, deployed(tmp_path, "ocr") as (lambdas, node):
        add_source(node, site.url("/"), {"delay": 0, "allow_private": True, "ocr": True})
        tick(lambdas)
        assert not read_status(node).sources[0].unserved
        tick(lambdas)
        assert [url.partition("#")[0] for url in found(lambdas, "scholarships")] == [site.url("/notice.pdf")]
        tick(lambdas)
        assert runs_of(lambdas, "ocr") == 1


@pytest.mark.slow
def test_the_schedule_keeps_the_embed_function_warm_and_asks_nothing_of_an_endpoint(tmp_path):
    with EmbeddingServer(key="secret") as server, deployed(tmp_path, "embed") as (lambdas, node):
        tick(lambdas)
        assert runs_of(lambdas, "embed") == 0
        turn_on(node, prepare("small", server.url, "secret"))
        asked = len(server.texts)
        tick(lambdas)
        tick(lambdas)
        assert (runs_of(lambdas, "embed"), len(server.texts)) == (2, asked)

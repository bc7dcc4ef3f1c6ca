"""`sontra serve --stack` in two processes, on moto."""

import json

import msgspec
import pytest
from werkzeug import Response

from sontra.backends.stack import Deployment
from sontra.indexing.batches import submit
from sontra.operations.upkeep import settle
from tests.cli.test_workers import lines_to, state_of
from tests.support.aws import ACCOUNT, REGIONS, Moto, environment
from tests.support.web import library, serve_process

pytestmark = pytest.mark.slow


def test_a_worker_searches_the_stack_and_shares_changes_and_counts(tmp_path):
    with Moto() as aws, environment(AWS_DEFAULT_REGION=REGIONS[0]), aws.engine() as engine:
        submit(engine.node, library(), start=False)
        settle(engine.node)
        name = engine.node.bucket.bucket.partition("-")[0]
        names = Deployment(name, ACCOUNT, REGIONS[0])
        variables = {key: str(value) for key, value in msgspec.to_builtins(names).items()}
        described = json.dumps({"Environment": {"Variables": variables}})

        def as_lambda(request, proceed):
            if "/functions/" not in request.path:
                return proceed()
            return Response(described) if request.method == "GET" else Response(status=202)

        aws.intercept = as_lambda
        with serve_process(tmp_path, "--stack", name, "--workers", "2") as serving:
            with lines_to(serving) as (pid, main, worker):
                for line in (main, worker):
                    assert line.status("/health") == 200
                    assert json.loads(line.send("/search?q=compost")[1])["total"] == 27
                assert json.loads(worker.send("/admin/api/queries", worker.admin)[1])["top"] == [["compost", 2]]
                for profile, writer, reader in [("one", main, worker), ("two", worker, main)]:
                    assert writer.status("/admin/api/profiles", writer.admin, "PUT", {"name": profile}) == 200
                    assert reader.status(f"/search?profile={profile}") == 200
            serving.process.terminate()
            assert serving.process.wait(60) == 0 and state_of(pid) == "Z"
    assert "Traceback" not in (tmp_path / "serve.log").read_text()

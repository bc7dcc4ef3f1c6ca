"""The real template on an emulator, through the command line. SONTRA_EMULATOR names one to use instead of MiniStack."""

import json
import os
import re
import subprocess
import sys
import time
import uuid
from contextlib import nullcontext
from pathlib import Path

import pytest
import urllib3

from localstack.aws import HERE, REGIONS
from localstack.ministack import free_port, ministack, settings_for
from sontra import connect
from sontra.backends.aws import Service
from sontra.backends.stack import find_stack
from sontra.cluster.copies import count_by_region
from sontra.errors import SontraError
from sontra.ledger.membership import read_membership
from sontra.operations.config.secrets import issue_token
from sontra_infra.assets import archive
from sontra_infra.cloudformation import RegionalStack
from sontra_infra.deploy import deploy
from sontra_infra.layer import build_layer
from sontra_infra.plan import Wanted
from tests.support.assistant import search_and_fetch
from tests.support.aws import environment
from tests.support.manual import PATHS, manual
from tests.support.minio import ACCESS_KEY, SECRET_KEY, minio
from tests.support.models import WORDS, write_model
from tests.support.site import Site, page

pytestmark = pytest.mark.emulator

PLATFORM = {"PythonRuntime": f"python{HERE.python}", "Architecture": HERE.architecture}


@pytest.fixture(scope="module")
def layer(tmp_path_factory):
    """MiniStack unpacks a layer for every copy of a function, so it gets one that only leads to the built files."""
    built, pointer = tmp_path_factory.mktemp("layer"), tmp_path_factory.mktemp("pointer")
    build_layer(built, HERE)
    packages = pointer / f"python/lib/python{HERE.python}/site-packages"
    packages.mkdir(parents=True)
    (packages / "layer.pth").write_text(f"import sys; sys.path.insert(0, {str(built / 'python')!r})\n")
    return built if os.environ.get("SONTRA_EMULATOR") else pointer


@pytest.fixture
def name(tmp_path):
    """A name for a stack, with boto3's settings leading to the emulator."""
    given = os.environ.get("SONTRA_EMULATOR")
    with nullcontext(given) if given else ministack(tmp_path, free_port()) as url, environment(**settings_for(url)):
        yield f"s{uuid.uuid4().hex[:8]}"


def sontra(*arguments, status=0):
    done = subprocess.run([Path(sys.executable).with_name("sontra"), *arguments], capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done.stderr if status else done.stdout


def get(url, **fields):
    """It waits as long as API Gateway does."""
    return urllib3.request("GET", url, fields=fields, timeout=29, retries=False)


def hits(endpoint, query, meaning=None):
    """An emulator takes longer to start a function than a router waits, so a partial reply is asked for again."""
    for _ in range(20):
        reply = get(f"{endpoint}/search", q=query, limit=50)
        if reply.status == 200 and not reply.json()["partial"] and reply.json().get("meaning") == meaning:
            return reply.json()["hits"]
        time.sleep(3)
    raise AssertionError(reply.data)


def eventually(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(2)


def deploy_built(name, layer, regions=(), **parameters):
    return deploy(Wanted(name, regions, parameters=PLATFORM | parameters), print, layer)[1]


def import_notes(tmp_path, *target):
    (tmp_path / "notes.jsonl").write_text('{"id": "note", "text": "a loose leaf of the manual"}\n')
    sontra("import", tmp_path / "notes.jsonl", *target)


def total(query, *target):
    return json.loads(sontra("search", query, "--json", *target))["total"]


def failed_events(name):
    queues = {region: RegionalStack(name, region).settled().outputs["FailureQueue"] for region in REGIONS}
    return [
        Service("sqs", region)("receive_message", QueueUrl=url).get("Messages") or [] for region, url in queues.items()
    ]


def break_embed(name, region, code, folder):
    (folder / region).mkdir()
    (folder / region / "app.py").write_text(code)
    Service("lambda", region)("update_function_code", FunctionName=f"{name}-embed", ZipFile=archive(folder / region))


def assert_meaning_is_used_until_its_function_breaks(name, endpoints, token, folder):
    with connect(endpoints[REGIONS[0]], token=token) as client:
        client.add([{"id": "garage", "title": "Car", "text": "repair"}, {"id": "bursary", "text": "student fee"}])
    model = write_model(folder / "model", words=(*WORDS, "mend"))
    assert json.loads(sontra("meaning", "on", "--model", model, "--json", "--stack", name))["waiting"] == 0
    for endpoint in endpoints.values():
        first = hits(endpoint, "mend automobile", "used")[0]
        assert (first["id"], first["by_meaning"]) == ("garage", True)
    assert failed_events(name) == [[], []]

    hanging, crashing = "import time\ndef handler(*_): time.sleep(100)", "def handler(*_): raise MemoryError"
    for region, code in zip(REGIONS, (hanging, crashing), strict=True):
        break_embed(name, region, code, folder)
        assert [hit["id"] for hit in hits(endpoints[region], "student tuition", "unavailable")] == ["bursary"]

    off = f"{endpoints[REGIONS[0]]}/admin/api/meaning/off"
    assert urllib3.request("POST", off, headers={"Authorization": f"Bearer {token}"}).status == 200
    assert not [one for region in REGIONS for one in find_stack(name).bucket_of(region).listing("models/")]


def test_a_stack_crawls_on_schedule_and_keeps_its_index_through_upgrade_and_destroy(tmp_path, name, layer):
    stack, endpoints = deploy(Wanted(name, REGIONS, "1", parameters=PLATFORM | {"Meaning": "true"}), print, layer)
    token = issue_token(stack.node)
    assert [get(f"{endpoint}/health").json()["region"] for endpoint in endpoints.values()] == list(REGIONS)

    with manual() as site:
        sontra("source", "add", site.url("/"), "--delay", "0", "--allow-private", "--stack", name)
        # Each late search starts one more function, and on a busy emulator those would keep the crawl from starting.
        node = find_stack(name).node
        eventually(lambda: sum(count_by_region(node).values()) >= len(PATHS))
        eventually(lambda: len(hits(endpoints[REGIONS[0]], "manual")) == len(PATHS))
        everything = sorted(map(site.url, PATHS))

    def assert_either_region_has_hits_from_both():
        for endpoint in endpoints.values():
            found = hits(endpoint, "routine")
            assert (sorted(hit["url"] for hit in found), {hit["region"] for hit in found}) == (everything, set(REGIONS))

    assert_either_region_has_hits_from_both()
    assert "all about" in get(f"{endpoints[REGIONS[1]]}/cached", id=everything[0]).data.decode()
    fetched = search_and_fetch(f"{endpoints[REGIONS[0]]}/mcp", "routine vacuuming")
    assert fetched[0]["id"].endswith("/vacuuming.html") and "all about" in fetched[0]["text"]
    with connect(endpoints[REGIONS[1]], token=token) as client:
        assert client.add({"id": "memo", "text": "memorandum"}).accepted == 1
        client.wait()
        assert [hit["id"] for hit in hits(endpoints[REGIONS[0]], "memorandum")] == ["memo"]
        with Site({"/": page("A pamphlet")}) as site:
            assert client.crawl(site.url("/"), delay=0, allow_private=True).pages == 1
        assert len(hits(endpoints[REGIONS[0]], "pamphlet")) == 1
    assert_meaning_is_used_until_its_function_breaks(name, endpoints, token, tmp_path)

    (layer / "python" / "release.txt").write_text("the next release")
    assert deploy_built(name, layer, Metrics="true", Meaning="false") == endpoints
    assert find_stack(name).deployment.metrics
    assert "--meaning" in sontra("meaning", "on", "--stack", name, status=1)
    assert_either_region_has_hits_from_both()

    assert sontra("destroy", "--stack", name).count("Kept") == 3
    assert "no stack" in sontra("status", "--stack", name, status=1)
    endpoints = deploy_built(name, layer)
    assert_either_region_has_hits_from_both()

    assert sontra("destroy", "--stack", name, "--delete-data", "--yes") == ""
    assert "no stack" in sontra("destroy", "--stack", name, status=1)


def test_a_failed_deployment_resumes_and_an_index_is_pushed_and_pulled(tmp_path, name, layer):
    for _ in ("a first deployment", "an upgrade"):
        with pytest.raises(SontraError, match=REGIONS[0]):
            deploy_built(name, layer, REGIONS, DomainName="search.example.com", HostedZoneId="NOSUCHZONE")
        endpoints = deploy_built(name, layer, REGIONS)

    import_notes(tmp_path, "--data", tmp_path / "here")
    sontra("push", "--data", tmp_path / "here", "--stack", name)
    assert [hit["id"] for hit in hits(endpoints[REGIONS[1]], "leaf")] == ["note"]
    sontra("pull", "--data", tmp_path / "back", "--stack", name)
    assert total("leaf", "--data", tmp_path / "back") == 1

    sontra("region", "drain", REGIONS[1], "--no-wait", "--stack", name)
    deploy_built(name, layer)
    assert [region.role for region in read_membership(find_stack(name).node).regions] == ["active", "draining"]

    assert "sontra region remove" in sontra("destroy", "--stack", name, "--regions", REGIONS[1], status=2)
    sontra("region", "remove", REGIONS[1], "--stack", name)
    sontra("destroy", "--stack", name, "--regions", REGIONS[1], "--delete-data", "--yes")
    assert total("leaf", "--stack", name) == 1


def test_the_command_deploys_a_whole_layer_and_buckets_can_be_on_minio(tmp_path, name, layer):
    with minio(tmp_path) as url:
        options = ["--python", HERE.python, "--architecture", HERE.architecture, "--store-endpoint", url]
        with environment(SONTRA_STORE_ACCESS_KEY=ACCESS_KEY, SONTRA_STORE_SECRET_KEY=SECRET_KEY):
            printed = sontra("deploy", "--stack", name, "--regions", REGIONS[0], *options)
        import_notes(tmp_path, "--stack", name)
        [endpoint] = deploy_built(name, layer, LogDays="30").values()
        assert f"{REGIONS[0]}  {endpoint}" in printed
        with connect(endpoint, token=re.search(r"Token.*: (\S+)", printed)[1]) as client:
            assert client.add({"id": "memo", "text": "memorandum"}).accepted == 1
        assert [hit["id"] for hit in hits(endpoint, "leaf")] == ["note"]
        assert list((tmp_path / "data").glob(f"{name}-*/objects/*"))
        on_s3 = [bucket["Name"] for bucket in Service("s3", REGIONS[0])("list_buckets")["Buckets"]]
        assert find_stack(name).node.bucket.bucket not in on_s3

import random
import sys
import zlib
from subprocess import PIPE, Popen

import pytest
from msgspec.structs import replace

from sontra.bootstrap import open_folder
from sontra.cluster import replication
from sontra.cluster.copies import count_by_region, find_record, find_versions
from sontra.cluster.root import ROOT, SPARE_ROOT
from sontra.errors import Damaged, Unavailable
from sontra.index.parts import OBJECTS, Blob, Part
from sontra.indexing.batch_format import read_batch, read_sealed_batch, salvage_batch
from sontra.indexing.batches import BATCHES, submit
from sontra.indexing.shard_writer import STEP_BYTES, writers
from sontra.ledger.duty_locks import duty_lock
from sontra.operations.upkeep import settle
from sontra.records import SLOTS, Document, Original, Record
from tests.support.memory_regions import WRITES, Cluster, address, deletion, documents_of, record, records


def parts(cluster, region="a"):
    return [part for manifest in cluster.root(region).manifests.values() for part in manifest.parts]


def test_a_batch_is_searchable_after_the_index_function_alone():
    cluster = Cluster()
    submit(cluster.node(), records(range(10)))
    assert [function for _, function, _ in cluster.sent] == ["index"]
    cluster.deliver()
    assert cluster.search("page7").hits[0].id == address(7)


def test_waiting_batches_become_one_part_and_repeated_invocations_write_nothing():
    cluster = Cluster()
    for number in range(8):
        submit(cluster.node(), [record(number)])
    cluster.invoke(*cluster.sent.popleft())
    assert [part.records for part in parts(cluster)] == [8]
    cluster.accesses.clear()
    cluster.deliver()
    assert not [access for access in cluster.accesses if access.method in WRITES]


def test_a_steady_trickle_is_kept_to_a_few_parts():
    cluster = Cluster()
    for number in range(30):
        submit(cluster.node(), [record(number)])
        cluster.deliver()
        assert len(parts(cluster)) <= 8
    assert cluster.documents() == documents_of(records(range(30)))


def test_the_highest_version_wins_whichever_region_sent_it_and_whenever():
    cluster = Cluster("abc")
    cluster.load([record(1, 3), deletion(2, 5)], "b")
    cluster.load([record(1, 2), record(2, 4), record(3, 1)], "c")
    assert cluster.documents() == documents_of([record(1, 3), record(3, 1)])
    assert find_versions(cluster.node(), [address(n) for n in (1, 2, 4)]) == [(1, 3), (1, 5), None]
    assert find_record(cluster.node("c"), address(1)).original == record(1, 3).original


def test_an_equal_version_replaces_only_when_asked():
    cluster = Cluster()
    cluster.load([record(1)])
    cluster.load([record(1, text="ignored")])
    assert cluster.documents() == documents_of([record(1)])
    submit(cluster.node(), [record(1, text="rebuilt")], replace_equal=True)
    settle(cluster.node())
    assert cluster.documents() == [(address(1), "rebuilt")]


def test_documents_are_shared_evenly_and_each_is_kept_twice():
    cluster = Cluster("abc")
    cluster.load(records(range(300)))
    counts = count_by_region(cluster.node())
    assert sum(counts.values()) == 300 and min(counts.values()) > 70
    assert sum(part.records for region in "abc" for part in parts(cluster, region)) == 600


def test_a_batch_that_comes_during_a_step_is_not_overlooked():
    cluster = Cluster()

    def interrupt(access):
        if access.method == "put" and access.subject == ROOT:
            cluster.before = lambda access: None
            submit(cluster.node(), [record(2)])
            cluster.deliver()
            assert cluster.documents() == []

    submit(cluster.node(), [record(1)], start=False)
    cluster.before = interrupt
    cluster.invoke("a", "index")
    assert cluster.documents() == documents_of(records([1, 2]))


def test_a_writer_frozen_past_its_turn_cannot_undo_later_work():
    cluster = Cluster()

    def freeze(access):
        if access.method == "put" and access.subject == ROOT:
            cluster.before = lambda access: None
            cluster.time += 400
            cluster.load([record(1, 2), record(2)])

    submit(cluster.node(), [record(1)], start=False)
    cluster.before = freeze
    cluster.invoke("a", "index")
    assert cluster.documents() == documents_of([record(1, 2), record(2)])


def test_a_turn_passes_on_when_it_is_given_up_or_runs_out():
    cluster = Cluster()
    node = cluster.node()
    with duty_lock(node, "duty", 10) as first:
        with duty_lock(node, "duty", 10) as second:
            assert (first, second) == (True, False)
        cluster.time += 11
        with duty_lock(node, "duty", 10) as third:
            assert third
    with duty_lock(node, "duty", 10) as fourth:
        assert fourth


def test_a_replica_publishes_a_manifest_only_after_all_its_objects():
    cluster = Cluster("ab")

    def check(access):
        for region in "ab":
            assert cluster.root(region).blobs().keys() <= set(cluster.stored(region, OBJECTS))

    cluster.before = check
    cluster.load(records(range(20)))
    assert cluster.root("a").manifests == cluster.root("b").manifests


def test_damage_is_not_copied_and_the_batch_stays_until_every_replica_has_it():
    cluster = Cluster("ab")
    submit(cluster.node(), records(range(20)), start=False)
    cluster.invoke("a", "index")
    cluster.sent.clear()
    broken = parts(cluster)[0].record_store.name
    sound = cluster.buckets["a"].get(broken).data
    cluster.damage("a", broken)
    cluster.minutes(3)
    assert broken not in cluster.stored("b") and cluster.stored("a", BATCHES)
    cluster.buckets["a"].put(broken, sound)
    cluster.minutes(3)
    assert broken in cluster.stored("b") and not cluster.stored("a", BATCHES)


def test_a_damaged_batch_is_named_and_does_not_hold_up_the_others():
    cluster = Cluster()
    name = submit(cluster.node(), [record(1)])
    submit(cluster.node(), [record(2)])
    cluster.damage("a", BATCHES + name, at=0.9)
    with pytest.raises(Damaged, match=name):
        settle(cluster.node())
    assert cluster.documents() == documents_of([record(2)])


def test_a_shard_reads_only_its_own_share_of_a_large_batch():
    noise = random.Random(1)
    batch = [Record(f"k{n}", (1, 1), (Document(f"k{n}", text=noise.randbytes(2000).hex()),)) for n in range(300)]
    cluster = Cluster("abc", "1")
    name = BATCHES + submit(cluster.node(), batch, start=False)
    cluster.invoke("b", "index")
    reads = [each for access in cluster.accesses if access.method == "read" for each in access.subject]
    assert 0 < sum(each.size for each in reads if each.name == name) < len(cluster.buckets["a"].get(name).data) / 2


@pytest.mark.parametrize(
    ("landed", "step"), [(False, 5), *(pytest.param(landed, 1, marks=pytest.mark.slow) for landed in (False, True))]
)
def test_failing_each_write_in_turn_loses_nothing(landed, step):
    expected = documents_of([record(0, 2), *records(range(2, 6))])
    for failing in range(0, 1000, step):
        cluster = Cluster("ab")
        submit(cluster.node(), records(range(6)), start=False)
        submit(cluster.node("b"), [record(0, 2), deletion(1, 2)], start=False)
        writes = fail_write(cluster, failing, landed)
        cluster.minutes(4)
        cluster.time += 900
        cluster.minutes(2)
        assert cluster.documents("a") == cluster.documents("b") == expected
        assert not cluster.stored("a", BATCHES) and not cluster.stored("b", BATCHES)
        if len(writes) <= failing:
            assert failing > 20
            return
    pytest.fail("upkeep never stops writing")


def fail_write(cluster, failing, landed):
    writes, perform = [], cluster.perform

    def faulty(access, action):
        if access.method in WRITES:
            writes.append(access)
            if len(writes) == failing + 1:
                if landed:
                    action()
                raise Unavailable("the write failed")
        return perform(access, action)

    cluster.perform = faulty
    return writes


def test_an_original_is_compressed_once_and_comes_back_from_its_batch_and_its_pack():
    cluster, page = Cluster(), replace(record(1), original=Original(b"<p>text</p>" * 1000, "text/html"))
    node = cluster.node()
    path = BATCHES + submit(node, [page], start=False)
    assert read_batch(node.bucket, path, "", set(range(SLOTS))).records == [page]
    data = node.bucket.get(path).data
    assert salvage_batch(path, [data]).records == salvage_batch(path, [b"XXXX" + data[4:]]).records == [page]
    [waiting] = read_sealed_batch(node.bucket, path, "", set(range(SLOTS))).records
    cluster.invoke("a", "index")
    assert node.bucket.get(parts(cluster)[0].packs[0].blob.name).data.startswith(waiting.sealed_original)
    assert waiting.sealed_original
    assert find_record(node, page.key) == page


def test_a_bulk_load_is_indexed_in_steps_of_bounded_size():
    cluster, body = Cluster(), Original(random.Random(1).randbytes(STEP_BYTES // 3 + 1))
    for number in range(6):
        submit(cluster.node(), [replace(record(number), original=body)], start=False)
    cluster.invoke("a", "index", seconds=0)
    assert [part.records for part in parts(cluster)] == [3]
    cluster.invoke("a", "index")
    assert [part.records for part in parts(cluster)] == [3, 3]


@pytest.mark.slow
def test_a_large_copy_resumes_where_it_stopped():
    cluster, data = Cluster("ab"), bytes(replication.STEP_BYTES // 2)
    blobs = [Blob(f"{OBJECTS}{number}", len(data), zlib.crc32(data)) for number in range(3)]
    for blob in blobs:
        cluster.buckets["a"].put(blob.name, data)
    (writer,) = writers(cluster.node(), cluster.root())
    writer.advance(parts=tuple(Part(blob, 1, 1) for blob in blobs))
    cluster.invoke("b", "index", seconds=0)
    assert len(cluster.stored("b", OBJECTS)) == 2 and not parts(cluster, "b")
    cluster.accesses.clear()
    cluster.invoke("b", "index", seconds=0)
    copied = [
        each.subject for each in cluster.accesses if each.method == "put" and each.subject not in (ROOT, SPARE_ROOT)
    ]
    assert copied == [blobs[2].name] and len(parts(cluster, "b")) == 3


def test_a_killed_local_process_loses_its_lock_at_once(tmp_path):
    script = (
        "import sys, sontra; from sontra.ledger.duty_locks import duty_lock\n"
        "with duty_lock(sontra.open(sys.argv[1]).node, 'duty', 900) as mine: print(mine, flush=True); input()"
    )
    with open_folder(tmp_path, create=True) as engine:
        with Popen([sys.executable, "-c", script, tmp_path], stdin=PIPE, stdout=PIPE, text=True) as holder:
            assert holder.stdout.readline() == "True\n"
            with duty_lock(engine.node, "duty", 1) as mine:
                assert not mine
            holder.kill()
        with duty_lock(engine.node, "duty", 1) as mine:
            assert mine

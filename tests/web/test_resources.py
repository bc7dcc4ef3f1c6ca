import pytest

from sontra.web.server.resources import within_limits

GIB = 1 << 30


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        (None, {}, 16),
        ("0::/", {"cpu.max": "max 100000", "memory.max": "max"}, 16),
        ("0::/", {"cpu.max": "250000 100000"}, 3),
        ("0::/", {"cpu.max": "5000 100000"}, 1),
        ("0::/a/b", {"a/cpu.max": "400000 100000", "a/b/cpu.max": "max 100000"}, 4),
        ("0::/a", {"a/memory.max": str(2 * GIB)}, 2),
        ("0::/", {"memory.max": str(GIB // 4)}, 1),
        (
            "3:cpu,cpuacct:/docker/1",
            {"cpu,cpuacct/cpu.cfs_quota_us": "200000", "cpu,cpuacct/cpu.cfs_period_us": "100000"},
            2,
        ),
        ("1:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 16),
        ("4:memory:/a\n0::/", {"memory/a/memory.limit_in_bytes": str(4 * GIB)}, 4),
    ],
)
def test_a_containers_quotas_bound_the_processes(tmp_path, groups, files, expected):
    named = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (named | ({"proc/self/cgroup": groups} if groups else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert within_limits(16, 64 * GIB, tmp_path) == expected


def test_so_does_the_machines_memory(tmp_path):
    assert within_limits(16, 4 * GIB, tmp_path) == 4
    assert within_limits(16, 4 * GIB, tmp_path, meaning=True) == 2

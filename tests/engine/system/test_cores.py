"""A container's quota caps the number of jobs."""

import pytest

from autograder.engine.system.cores import cpu_quotas

V1 = {"cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n"}


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/", {"cpu.max": "150000 100000\n"}, [1.5]),
        ("0::/", {"cpu.max": "max 100000\n"}, []),
        ("0::/job/step", {"job/cpu.max": "400000 100000", "job/step/cpu.max": "max 100000"}, [4]),
        ("4:cpu,cpuacct:/docker/abc\n3:memory:/docker/abc", V1, [0.5]),
        ("4:cpu,cpuacct:/", V1 | {"cpu/cpu.cfs_quota_us": "-1\n"}, []),
    ],
)
def test_quotas(tmp_path, membership, files, expected):
    for name, text in (files | {"cgroup": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert list(cpu_quotas(tmp_path / "cgroup", tmp_path)) == expected

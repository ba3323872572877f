"""How many processors this process can really use."""

import contextlib
import math
import os
import sys
from collections.abc import Iterator
from pathlib import Path


def usable_cores() -> int:
    """The processors that it may run on, or fewer under a container's quota."""
    if sys.platform != "linux":
        return os.cpu_count() or 1
    quotas = cpu_quotas(Path("/proc/self/cgroup"), Path("/sys/fs/cgroup"))
    return min([len(os.sched_getaffinity(0)), *(math.ceil(quota) for quota in quotas)])


def cpu_quotas(membership: Path, groups: Path) -> Iterator[float]:
    """The quota, in processors, of each control group that we are in or below."""
    lines = membership.read_text().splitlines() if membership.exists() else []
    for _, controllers, name in (line.split(":", 2) for line in lines):
        if controllers and "cpu" not in controllers.split(","):
            continue
        # Version 1 has a tree for each controller, and version 2 one for all.
        files = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
        own = Path(name.lstrip("/"))
        for group in (own, *own.parents):
            folder = groups / ("cpu" if controllers else "") / group
            with contextlib.suppress(OSError, ValueError):  # No such file, or "max".
                quota, period = " ".join((folder / file).read_text() for file in files).split()
                if int(quota) > 0:
                    yield int(quota) / int(period)

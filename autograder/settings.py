"""Our own settings for an assignment: limits and the late policy, kept in a TOML file."""

from typing import Annotated

import msgspec

Seconds = Annotated[float, msgspec.Meta(gt=0)]
Count = Annotated[int, msgspec.Meta(gt=0)]
Percent = Annotated[float, msgspec.Meta(ge=0, le=100)]


class Limits(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What one submission may use. Time spent waiting for a busy processor is not counted."""

    cell_seconds: Seconds = 180
    test_seconds: Seconds = 60
    submission_seconds: Seconds = 1200
    memory_mb: Count = 4096
    output_mb: Count = 10
    disk_mb: Count = 1024
    processes: Count = 64
    network: bool = False


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    limits: Limits = Limits()

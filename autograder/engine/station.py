"""What a cluster's worker holds while it grades: the assignment, and a warm engine."""

import sys
import weakref
from collections.abc import Iterable
from importlib import metadata

import msgspec

from autograder.assignment import Assignment
from autograder.engine.pool import Crew, Engine
from autograder.engine.sandbox import Sandbox
from autograder.submission import Submission
from autograder.version import __version__

# Other libraries build on these, whether or not a notebook names them.
_ALWAYS_COMPARED = ("numpy", "scipy", "pandas", "sklearn", "IPython")


def library_versions(imports: Iterable[str]) -> dict[str, str]:
    providers = metadata.packages_distributions()
    modules = {name.partition(".")[0] for name in (*_ALWAYS_COMPARED, *imports)} - {"autograder"}
    versions = {
        name: metadata.version(name) for each in modules for name in providers.get(each, [])
    }
    return versions | {"Python": "{}.{}".format(*sys.version_info), "autograder": __version__}


class Station:
    """It lives as the result of a task, so Dask drops it when the client leaves or is killed."""

    def __init__(self, bundle: bytes, sandbox: Sandbox, secrets: tuple[str, ...]) -> None:
        assignment = msgspec.msgpack.decode(bundle, type=Assignment)
        engine = Engine(assignment.imports, sandbox=sandbox, secrets=secrets)
        self.crew = engine.crew(assignment, sys.maxsize)
        weakref.finalize(self, _close, engine, self.crew)

    def grade(self, work: bytes) -> bytes:
        submission = msgspec.msgpack.decode(work, type=Submission)
        return msgspec.msgpack.encode(self.crew.grade(submission))


def _close(engine: Engine, crew: Crew) -> None:
    crew.cancelled.set()
    engine.close()

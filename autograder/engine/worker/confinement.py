"""Applies the resource limits and the sandbox to a worker."""

import os
import sys

import psutil

from autograder.engine.protocol.messages import Confine, Launch
from autograder.engine.sandbox import landlock, paths, seccomp, syscalls
from autograder.engine.worker.patches.startup import sitecustomize
from autograder.model.settings import Limits

_MB = 2**20


class Confiner:
    """Confines a worker. A fork server is confined first, and each of its runners further."""

    def __init__(self, launch: Launch) -> None:
        self.confinement = launch.confinement
        self.roots = paths.readable_roots(launch.imports)
        self.secrets = launch.secrets
        self.import_path = paths.installed_path()
        self.libraries_size: int = getattr(psutil.Process().memory_info(), "data", 0)
        self.confined = False

    def confine(self, request: Confine) -> None:
        sys.path_importer_cache.pop(os.getcwd(), None)
        # A runner keeps what its fork server set, and what the given cells have added since.
        if not self.confined:
            os.environ["PYTHONPATH"] = os.path.dirname(sitecustomize.__file__)
            # Last, so that a submission's files can't shadow a library.
            sys.path[:] = [*self.import_path, os.getcwd(), ""]
            sys.dont_write_bytecode = True
            self._limit(request.limits)
        if self.confinement == "landlock":
            self._landlock(request)
        elif self.confinement == "nobody" and request.role == "runner":
            self._leave_root(request.limits)
        self.confined = True

    def _limit(self, limits: Limits) -> None:
        if sys.platform == "win32":
            return
        import resource

        wanted = {resource.RLIMIT_CORE: 0, resource.RLIMIT_FSIZE: limits.disk_mb * _MB}
        if sys.platform == "linux":
            wanted[resource.RLIMIT_DATA] = self.libraries_size + limits.memory_mb * _MB
        for kind, value in wanted.items():
            ceiling = resource.getrlimit(kind)[1]
            allowed = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
            resource.setrlimit(kind, (allowed, allowed))

    def _landlock(self, request: Confine) -> None:
        abi, fork_server, network = (
            landlock.abi(),
            request.role == "fork_server",
            request.limits.network,
        )
        if self.confined:  # The fork server's layer already hides the secrets and filters calls.
            rules = [(str(root), landlock.READ) for root in self.roots]
            refusals = []
        else:
            rules = paths.read_rules(self.roots, self.secrets)
            refusals = seccomp.machine_refusals(network, abi)
            syscalls.forbid_new_privileges()
            syscalls.drop_capabilities()
        rules += paths.own_rules(request.folder, network=network, every_process=fork_server)
        landlock.restrict(rules, abi)
        seccomp.install(refusals if fork_server else refusals + seccomp.group_refusals(abi))

    def _leave_root(self, limits: Limits) -> None:
        syscalls.become_nobody()
        for entry in (os.__file__, __file__, psutil.__file__):
            if not os.access(entry, os.R_OK):
                raise PermissionError(f"the user `nobody` can't read {entry}, which students need")
        if seccomp.available():
            syscalls.forbid_new_privileges()
            seccomp.install(seccomp.machine_refusals(limits.network, 0) + seccomp.group_refusals(0))

"""Applies the resource limits and the sandbox to a worker."""

import contextlib
import os
import sys
from pathlib import Path

import psutil

from autograder.engine.protocol.messages import Confine, Launch
from autograder.engine.sandbox import landlock, namespaces, paths, seccomp, syscalls
from autograder.engine.worker.patches.startup import sitecustomize
from autograder.model.settings import Limits

_MB = 2**20


def can_use_namespaces(launch: Launch) -> bool:
    if launch.confinement == "landlock" and launch.fork:
        return namespaces.available(paths.readable(()))
    return launch.confinement == "namespaces"


class Confiner:
    """Confines a worker. A fork server is confined first, and each of its runners further."""

    def __init__(self, launch: Launch, *, in_namespaces: bool) -> None:
        self.confinement = launch.confinement
        self.in_namespaces = in_namespaces
        self.abi = landlock.abi() if launch.confinement == "landlock" else 0
        if in_namespaces and self.abi < landlock.MOVES_ABI:
            self.abi = 0
        self.readable = paths.readable(launch.imports)
        self.roots = paths.roots_of(self.readable)
        self.hidden = paths.hidden_paths(launch.secrets)
        self.import_path = paths.installed_path()
        self.libraries_size: int = getattr(psutil.Process().memory_info(), "data", 0)
        self.confined = False

    def confine(self, request: Confine) -> Path:
        """Confine this process, or a child that goes on in its place. Returns its folder's path."""
        folder = namespaces.OWN_FOLDER if self.in_namespaces else Path(request.folder)
        network = request.limits.network
        if not self.confined:
            self._limit(request.limits)
            if self.in_namespaces:
                visible = [*self.readable, *(paths.NETWORK if network else ())]
                visible += (*request.devices, *paths.FOR_A_GPU) if request.devices else ()
                namespaces.enter(
                    request.folder, visible, self.hidden, network=network, gpu=bool(request.devices)
                )
        os.environ["CUDA_VISIBLE_DEVICES"] = request.gpu
        if self.confinement in ("landlock", "namespaces"):
            self._restrict(request, folder)
        elif self.confinement == "nobody" and request.role == "runner":
            self._leave_root(request.limits)
        self.confined = True
        return folder

    def import_from(self, folder: Path) -> None:
        """Leave only the installation and `folder` on the import path."""
        os.environ["PYTHONPATH"] = os.path.dirname(sitecustomize.__file__)
        # Last, so that a submission's files can't shadow a library.
        sys.path[:] = [*self.import_path, str(folder), ""]
        sys.path_importer_cache.pop(str(folder), None)
        sys.dont_write_bytecode = True

    def _limit(self, limits: Limits) -> None:
        if sys.platform == "win32":
            return
        import resource

        wanted = {resource.RLIMIT_CORE: 0, resource.RLIMIT_FSIZE: limits.disk_mb * _MB}
        if sys.platform == "linux":
            wanted[resource.RLIMIT_DATA] = self.libraries_size + limits.memory_mb * _MB
            with contextlib.suppress(OSError):  # If memory runs out, the coordinator is spared.
                Path("/proc/self/oom_score_adj").write_text("1000")
        for kind, value in wanted.items():
            ceiling = resource.getrlimit(kind)[1]
            allowed = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
            resource.setrlimit(kind, (allowed, allowed))

    def _restrict(self, request: Confine, folder: Path) -> None:
        abi, network, alone = self.abi, request.limits.network, self.in_namespaces
        fork_server = request.role == "fork_server"
        if self.confined:  # The fork server's layer already hides the secrets and filters calls.
            refusals = [seccomp.socket_refusal(network, abi, in_namespaces=alone)]
        else:
            refusals = seccomp.machine_refusals(network, abi, in_namespaces=alone)
            syscalls.forbid_new_privileges()
            syscalls.drop_capabilities()
        if not abi:  # Nothing else would keep a runner out of its fork server's memory.
            syscalls.open_to_inspection(not fork_server)
        elif alone:
            rules = [("/", landlock.READ), (str(folder), landlock.WRITE), ("/dev", landlock.WRITE)]
            landlock.restrict(
                [*rules, *([("/proc", landlock.WRITE)] if request.devices else ())], abi
            )
        else:
            rules = paths.read_rules(self.roots, set() if self.confined else self.hidden)
            rules += paths.own_rules(str(folder), network=network, every_process=fork_server)
            rules += paths.gpu_rules(request.devices, every_process=fork_server)
            landlock.restrict(rules, abi)
        if not fork_server:
            refusals += seccomp.group_refusals(abi, in_namespaces=alone)
        seccomp.install(refusals)

    def _leave_root(self, limits: Limits) -> None:
        syscalls.become_nobody()
        for entry in (os.__file__, __file__, psutil.__file__):
            if not os.access(entry, os.R_OK):
                raise PermissionError(f"the user `nobody` can't read {entry}, which students need")
        if seccomp.available():
            syscalls.forbid_new_privileges()
            seccomp.install(seccomp.machine_refusals(limits.network, 0) + seccomp.group_refusals(0))

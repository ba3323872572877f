"""Linux namespaces: a process sees only the files that it needs, and no other process."""

import contextlib
import os
import re
import tempfile
from collections.abc import Iterable
from pathlib import Path

from autograder.engine.sandbox.syscalls import call

# Where a process sees its own folder, the only one that it can change.
OWN_FOLDER = Path("/tmp")
# The folder inside it that /dev/shm leads to.
SHARED_MEMORY = "autograder-shm"

_NEW_MOUNTS, _NEW_IPC, _NEW_USER, _NEW_PID, _NEW_NETWORK = (1 << n for n in (17, 27, 28, 29, 30))
_READ_ONLY, _NO_SUID, _NO_DEVICES, _NO_EXEC, _REMOUNT = 1, 2, 4, 8, 32
_BIND, _RECURSIVE, _PRIVATE, _DETACH = 1 << 12, 1 << 14, 1 << 18, 2
_DEVICE_LINKS = {
    "shm": str(OWN_FOLDER / SHARED_MEMORY),
    "fd": "/proc/self/fd",
    **{name: f"/proc/self/fd/{n}" for n, name in enumerate(("stdin", "stdout", "stderr"))},
}


def available(visible: Iterable[str]) -> bool:
    """Whether `enter` works here. Kernels and containers refuse it at many steps, so this tries."""
    with tempfile.TemporaryDirectory() as folder:
        if (pid := os.fork()) == 0:
            status = 1
            try:
                enter(folder, visible, (), network=False)
                status = int(not os.access(os.__file__, os.R_OK))
            finally:
                os._exit(status)
        return os.waitpid(pid, 0)[1] == 0


def enter(
    folder: str, visible: Iterable[str], hidden: Iterable[Path], *, network: bool, gpu: bool = False
) -> None:
    """Go on in a child that sees `folder` as /tmp, and `visible` without `hidden`, read-only.

    The calling process only waits for that child, and exits as it does.
    """
    user, group = os.geteuid(), os.getegid()
    kinds = _NEW_USER | _NEW_MOUNTS | _NEW_IPC | _NEW_PID | (0 if network else _NEW_NETWORK)
    call("unshare", kinds)
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
    Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    if pid := os.fork():
        os.closerange(3, 2**16)
        os._exit(int(os.waitpid(pid, 0)[1] != 0))

    _mount(None, Path("/"), _RECURSIVE | _PRIVATE)
    own = os.open(folder, os.O_PATH)
    # The new root is put together over `folder`, which no path in `visible` leads through.
    root = Path(folder).resolve()
    _mount_empty(root)
    _inside(root, OWN_FOLDER).mkdir()
    _mount(f"/proc/self/fd/{own}", _inside(root, OWN_FOLDER), _BIND)
    os.close(own)
    _fill(root, [Path(path) for path in visible], hidden)
    writable = {_inside(root, OWN_FOLDER)}
    if gpu:  # CUDA names its threads by writing to /proc, so only the processes' own parts stay so.
        writable.add(root / "proc")
        for entry in (root / "proc").iterdir():
            if not (entry.name.isdigit() or entry.is_symlink()):
                _mount(str(entry), entry, _BIND)
    _make_read_only(root, writable)
    os.chdir(root)
    call("pivot_root", b".", b".")
    call("umount2", b".", _DETACH)
    os.chdir(OWN_FOLDER)


def _fill(root: Path, visible: list[Path], hidden: Iterable[Path]) -> None:
    visible = [path for path in visible if path.exists() and not path.is_relative_to("/proc")]
    real = {path.resolve() for path in visible}
    links = {link: os.readlink(link) for path in visible for link in _links_on_the_way(path)}
    # Python itself may be installed in the machine's /tmp.
    for name in {path.parts[2] for path in (*real, *links) if OWN_FOLDER in path.parents}:
        (top := _inside(root, OWN_FOLDER / name)).mkdir(exist_ok=True)
        _mount_empty(top)
    for path in sorted(path for path in real if real.isdisjoint(path.parents)):
        (target := _inside(root, path)).parent.mkdir(parents=True, exist_ok=True)
        target.mkdir(exist_ok=True) if path.is_dir() else target.touch()
        _mount(str(path), target, _BIND | _RECURSIVE)
    links |= {Path("/dev", name): target for name, target in _DEVICE_LINKS.items()}
    for link, leads_to in links.items():
        with contextlib.suppress(FileExistsError):
            _inside(root, link).parent.mkdir(parents=True, exist_ok=True)
            _inside(root, link).symlink_to(leads_to)
    for secret in sorted(path for path in hidden if not real.isdisjoint(path.parents)):
        if (target := _inside(root, secret)).is_dir():
            _mount_empty(target)
        elif target.exists():
            _mount(os.devnull, target, _BIND)
    (root / "proc").mkdir()
    _mount("proc", root / "proc", _NO_SUID | _NO_DEVICES | _NO_EXEC, b"proc")


def _links_on_the_way(path: Path) -> list[Path]:
    """The symbolic links that opening `path` follows, each named by its real folder."""
    steps = (*path.parents, path)
    links = [step.parent.resolve() / step.name for step in steps if step.is_symlink()]
    return links + [
        further for link in links for further in _links_on_the_way(link.parent / link.readlink())
    ]


def _make_read_only(root: Path, besides: set[Path]) -> None:
    for line in Path("/proc/self/mountinfo").read_bytes().splitlines():
        name = re.sub(rb"\\(\d{3})", lambda code: bytes([int(code[1], 8)]), line.split()[4])
        place = Path(os.fsdecode(name))
        if place.is_relative_to(root) and place not in besides:
            with contextlib.suppress(FileNotFoundError):  # Another mount covers it.
                # The kernel refuses to lift a restriction that the machine's own mount has.
                kept = os.statvfs(place).f_flag & (_NO_SUID | _NO_DEVICES | _NO_EXEC)
                _mount(None, place, _REMOUNT | _BIND | _READ_ONLY | kept)


def _inside(root: Path, path: Path) -> Path:
    return root / path.relative_to("/")


def _mount_empty(target: Path) -> None:
    _mount("tmpfs", target, _NO_SUID, b"tmpfs")


def _mount(source: str | None, target: Path, flags: int, kind: bytes | None = None) -> None:
    call("mount", os.fsencode(source) if source else None, os.fsencode(target), kind, flags, None)

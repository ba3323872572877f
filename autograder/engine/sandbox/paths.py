"""What student code may read: the Python installation and the system's libraries."""

import os
import sys
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from autograder.engine.sandbox.landlock import LIST, READ, WRITE, Rule

# Whole prefixes would be too much: a course may live in /usr/src, or be its own environment.
_PREFIX_PARTS = ("bin", "lib", "lib64", "libexec", "share", "include", "ssl", "pyvenv.cfg")
_SYSTEM = (
    "/etc/ld.so.cache", "/etc/localtime", "/etc/timezone", "/etc/fonts", "/etc/mime.types",
    "/etc/os-release", "/etc/debian_version", "/etc/matplotlibrc", "/var/cache/fontconfig",
    "/etc/alternatives", "/dev/null", "/dev/urandom", "/dev/random", "/dev/zero",
    "/proc/cpuinfo", "/proc/meminfo", "/proc/stat",
    "/sys/devices/system/cpu", "/sys/fs/cgroup/cpu.max", "/sys/fs/cgroup/cpu",
)  # fmt: skip
NETWORK = (
    "/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf", "/etc/gai.conf", "/etc/services",
    "/etc/ssl/certs", "/etc/ssl/openssl.cnf", "/etc/pki/tls/certs", "/etc/pki/ca-trust",
)  # fmt: skip
FOR_A_GPU = ("/sys/bus/pci", "/sys/devices", "/sys/module", "/usr/local/cuda", "/proc/driver")
# This package holds the source notebooks of `demo` and `new`, which courses also set.
_OUR_SOLUTIONS = [
    str(Path(__file__).parents[2] / folder) for folder in ("demo/course", "scaffold/template")
]


def installed_path() -> list[str]:
    """`sys.path` without the course folder, or whatever else was put there."""
    standard = tuple(os.path.join(sys.base_prefix, part) for part in ("lib", "Lib", "DLLs"))
    return [
        entry
        for entry in sys.path
        if entry.startswith(standard) or {"site-packages", "dist-packages"} & set(Path(entry).parts)
    ]


def readable(imports: Iterable[str]) -> list[str]:
    """The files and folders that student code may read, as programs name them."""
    prefixes = {"/", "/usr", "/usr/local", sys.prefix, sys.base_prefix}
    found = [os.path.join(prefix, part) for prefix in prefixes for part in _PREFIX_PARTS]
    found += [*installed_path(), *_SYSTEM, sys.executable]
    found += filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep))
    # An editable install lies outside the installation.
    for name in ("autograder", *imports):
        module = sys.modules.get(name.partition(".")[0])
        if file := getattr(module, "__file__", None):
            found.append(os.path.dirname(file) if hasattr(module, "__path__") else file)
    return sorted({os.path.abspath(path) for path in found if os.path.exists(path)})


def roots_of(found: Iterable[str]) -> list[Path]:
    """The real paths, without those that lie inside another."""
    paths = {Path(path).resolve() for path in found}
    return sorted(path for path in paths if paths.isdisjoint(path.parents))


def hidden_paths(secrets: Iterable[str]) -> set[Path]:
    """The secrets and this package's solutions, to be hidden even inside a readable folder."""
    hidden = {Path(secret).resolve() for secret in (*secrets, *_OUR_SOLUTIONS)}
    # A course's folder may hold the virtual environment, which student code needs.
    needed = [Path(entry).resolve() for entry in installed_path()]
    return {path for path in hidden if not any(each.is_relative_to(path) for each in needed)}


def read_rules(roots: Iterable[Path], hidden: set[Path]) -> list[Rule]:
    """Landlock's rules for reading `roots`, except for what is `hidden`."""
    # Landlock can only allow, so a folder that holds a secret is allowed piece by piece.
    holders = {parent for secret in hidden if secret.exists() for parent in secret.parents}

    def pieces(path: Path) -> Iterator[Rule]:
        if path not in holders:
            yield str(path), READ
            return
        yield str(path), LIST
        for child in path.iterdir():
            if child not in hidden and not child.is_symlink():
                yield from pieces(child)

    return [rule for root in roots for rule in pieces(root)]


def own_rules(folder: str, *, network: bool, every_process: bool) -> list[Rule]:
    """The rules for a worker's own folder, /dev/null, /proc and the network's settings."""
    return [
        (folder, WRITE),
        ("/dev/null", WRITE),
        ("/proc" if every_process else "/proc/self", READ),
        *((path, READ) for path in NETWORK if network),
    ]


def gpu_rules(devices: Collection[str], *, every_process: bool) -> list[Rule]:
    """The rules that CUDA needs. It names its threads by writing to /proc."""
    writable = (*devices, "/proc" if every_process else "/proc/self/task")
    rules = [*((path, READ) for path in FOR_A_GPU), *((path, WRITE) for path in writable)]
    return rules if devices else []

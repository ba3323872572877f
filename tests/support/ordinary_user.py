"""Runs a script as a user without privileges, from a test that runs as root."""

import os
import shutil
import stat
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import pytest

USER = 54321
# Python may live under root's home. A private mount namespace opens the way for this user alone.
_OPEN_THE_WAY = """
import os, subprocess, sys
from pathlib import Path
user, script, *needed = sys.argv[1:]
for path in map(Path, needed):
    closed = next((p for p in reversed(path.parents) if not p.stat().st_mode & 1), None)
    if closed:
        kept = [os.open(each, os.O_PATH) for each in needed if Path(each).is_relative_to(closed)]
        names = [each for each in needed if Path(each).is_relative_to(closed)]
        subprocess.run(['mount', '-t', 'tmpfs', '-o', 'mode=755', 'none', closed], check=True)
        for name, descriptor in zip(names, kept):
            os.makedirs(name, exist_ok=True)
            source = f'/proc/{os.getpid()}/fd/{descriptor}'
            subprocess.run(['mount', '-c', '--bind', source, name], check=True)
os.setgroups([]); os.setgid(int(user)); os.setuid(int(user))
os.execv(sys.executable, [sys.executable, '-c', script])
"""


def run_as_ordinary_user(script):
    if not (shutil.which("unshare") and shutil.which("mount")):
        pytest.skip("letting another user read this Python takes `unshare` and `mount`")
    if subprocess.run(["unshare", "--mount", "true"], check=False).returncode:
        pytest.skip("no mount namespace in which to let another user read this Python")
    support = Path(__file__).parent
    needed = [sys.base_prefix, sys.prefix, str(support.parents[1])]
    if not all(os.stat(path).st_mode & stat.S_IROTH for path in (__file__, pytest.__file__)):
        pytest.skip("the clone or its libraries were made under a umask that bars other users")
    with tempfile.TemporaryDirectory() as home:
        os.chown(home, USER, USER)
        launcher = ["unshare", "--mount", sys.executable, "-c", _OPEN_THE_WAY]
        done = subprocess.run(
            [*launcher, str(USER), textwrap.dedent(script), *needed],
            cwd=home,
            env={"PATH": os.environ["PATH"], "HOME": home, "PYTHONPATH": str(support)},
            capture_output=True,
            text=True,
            check=False,
        )
    assert done.returncode == 0, done.stderr
    return done.stdout

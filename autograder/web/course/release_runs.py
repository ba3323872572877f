"""Runs `autograder release` for the instructor's button.

It is a process of its own, since a build takes long, imports much and needs the course's folder.
"""

import subprocess
import sys
import threading
from pathlib import Path


class ReleaseRuns:
    def __init__(self, root: Path, scheduler: str | None) -> None:
        self._root = root
        self._options = [f"--scheduler={scheduler}"] if scheduler else []
        self._lock = threading.Lock()
        self.running: dict[str, subprocess.Popen[str]] = {}
        # By assignment, what its last run printed if it failed.
        self.failures: dict[str, str] = {}

    def start(self, name: str) -> None:
        with self._lock:
            if name in self.running:
                return
            self.failures.pop(name, None)
            self.running[name] = subprocess.Popen(
                [sys.executable, "-P", "-m", "autograder", "release", *self._options, "--", name],
                cwd=self._root,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                errors="replace",
            )
        threading.Thread(target=self._finish, args=(name,), daemon=True).start()

    def close(self) -> None:
        for process in list(self.running.values()):
            process.terminate()
            process.wait()

    def _finish(self, name: str) -> None:
        output, _ = self.running[name].communicate()
        if self.running[name].returncode:
            self.failures[name] = output.strip() or "The release was stopped."
        del self.running[name]

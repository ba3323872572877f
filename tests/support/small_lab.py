"""Lets checks that a test calls directly see each `fit`, as they do when grading."""

import contextlib

from autograder.checks.experiments import lab, watcher
from autograder.engine.worker.patches import watching


class _Lab:
    """It has no notebook to run again, so it starts no experiment."""

    is_rerun = False

    def __init__(self):
        self.located, self.answers = {}, {}

    def run(self, experiment, arguments):
        pass

    def call(self, function, *arguments):
        return function(*arguments)


@contextlib.contextmanager
def watching_fits():
    watching.install()
    lab.current, watcher.current = _Lab(), watcher.Watcher({})
    try:
        yield
    finally:
        lab.current = watcher.current = None

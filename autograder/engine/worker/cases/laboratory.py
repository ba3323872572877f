"""In the judge, the experiments that one test has started. Each waits for a run of the notebook."""

import ast
import sys
import traceback
from collections import Counter
from collections.abc import Callable, Generator
from typing import Any

from autograder.doctests import FILENAME
from autograder.engine.worker.cases.judge_names import with_true_types
from autograder.engine.worker.transfer.link import Link

_Steps = Generator[str, Any, AssertionError | None]


class Laboratory:
    """Serves `autograder.checks.experiments.lab` through each run of one test."""

    link: Link
    answers: dict[str, Any]
    located: dict[str, Any]

    def __init__(self) -> None:
        self.is_rerun = False
        self.found: AssertionError | None = None
        # By the place in the test that started it: an experiment, and the change that it awaits.
        self._waiting: dict[object, tuple[_Steps, str]] = {}
        # Those for which this run was made.
        self._served: set[object] = set()
        self._calls: Counter[object] = Counter()

    @property
    def wanted_change(self) -> str:
        return "" if self.found else next((change for _, change in self._waiting.values()), "")

    def begin_rerun(self) -> None:
        """Prepare for the run with the `wanted_change`."""
        wanted, self.is_rerun = self.wanted_change, True
        self._served = {key for key, (_, change) in self._waiting.items() if change == wanted}
        self._calls.clear()

    def end_rerun(self) -> None:
        """Tell each experiment that the run didn't reach that it failed."""
        for key in [key for key in self._waiting if key in self._served]:
            self._advance(key, self._waiting[key][0], None)

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return self.link.call(function, *arguments, on_copies=True)

    def run(self, experiment: Callable[..., _Steps], arguments: tuple[Any, ...]) -> None:
        frames = traceback.walk_stack(sys._getframe())
        site = experiment, *(line for frame, line in frames if frame.f_code.co_filename == FILENAME)
        self._calls[site] += 1
        key = site, self._calls[site]
        if not self.is_rerun:
            self._advance(key, experiment(*arguments), None)
        elif key in self._served:
            self._served.remove(key)
            self._advance(key, self._waiting[key][0], arguments)
        if self.found:  # It passes through the test, which may give it part credit.
            raise self.found

    def _advance(self, key: object, steps: _Steps, arguments: tuple[Any, ...] | None) -> None:
        try:
            self._waiting[key] = steps, steps.send(arguments)
            return
        except StopIteration as end:
            self.found = self.found or end.value
        except Exception:  # What an experiment can't observe, it can't hold against the student.
            pass
        self._waiting.pop(key, None)


class _Lenient(ast.NodeTransformer):
    def _go_on_after(self, node: ast.stmt) -> ast.AST:
        handler = ast.ExceptHandler(ast.Name("AssertionError", ast.Load()), None, [ast.Pass()])
        return ast.copy_location(ast.Try([node], [handler], [], []), node)

    visit_Assert = visit_Expr = visit_With = visit_Raise = _go_on_after


def for_a_rerun(tree: Any) -> Any:
    """Rewrite a test so that it gets past its other claims, which changed data may make false."""
    return ast.fix_missing_locations(_Lenient().visit(with_true_types(tree)))

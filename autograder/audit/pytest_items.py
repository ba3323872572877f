"""An assignment's audit as pytest items: the handout, the seeds, each answer and the mutants."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import pytest

from autograder.audit import text
from autograder.audit.answers import read_answers
from autograder.audit.auditor import open_auditor
from autograder.errors import AutograderError


class SourceNotebook(pytest.File):
    """Collects the parts of one source notebook's audit."""

    def collect(self) -> Iterator[pytest.Item]:
        path = self.path.with_name("answers.toml")
        try:
            listed = read_answers(path).listed if path.exists() else {}
        except AutograderError as error:
            raise self.CollectError(str(error)) from error
        parts: dict[str, Callable[[], Iterable[str]]] = {
            "handout": partial(self._faults, ("handout", "stubs")),
            "seeds": partial(self._faults, ("seed",)),
            **{f"answers[{n}]": partial(self._faults, ("right", "wrong"), n) for n in listed},
            "mutants": self._survivors,
        }
        for name, findings in parts.items():
            yield Part.from_parent(self, name=name, findings=findings)

    def setup(self) -> None:
        stack = ExitStack()
        self.addfinalizer(stack.close)
        try:
            self._auditor = stack.enter_context(open_auditor(self.path))
            self._audit = self._auditor.known_grades()
        except AutograderError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None

    def _faults(self, trials: tuple[str, ...], name: str | None = None) -> Iterable[str]:
        wrong = self._audit.wrong_verdicts
        return text.wrong_verdicts(v for v in wrong if v.trial in trials and name in (None, v.name))

    def _survivors(self) -> Iterable[str]:
        audit = self._auditor.with_mutants(self._audit)
        for stale in text.stale_acceptances(audit):
            self.warn(pytest.PytestWarning(stale))
        return text.survivors(audit)


class Part(pytest.Item):
    """One part of an audit, which fails if `findings` gives any."""

    def __init__(self, *, findings: Callable[[], Iterable[str]], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._findings = findings

    def runtest(self) -> None:
        try:
            findings = list(self._findings())
        except AutograderError as error:
            findings = [str(error)]
        if findings:
            pytest.fail("\n\n".join(findings), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{self.path.stem}: {self.name}"

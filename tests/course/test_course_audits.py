"""The shipped course passes its own audit."""

import io
from collections import Counter

import pytest
from audit_kit import ROOT
from rich.console import Console

from autograder.audit import audit_assignment, print_audit

NAMES = ["supervised-learning", "gradient-descent", "classification", "naive-bayes", "pipelines"]


@pytest.mark.parametrize("name", [*NAMES, "neural-networks"])
def test_it_audits_clean_with_several_answers_to_each_question(name, tmp_path, monkeypatch):
    if name == "neural-networks":
        pytest.importorskip("torch")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    # Each job repeats the slow earlier answers, and other tests use the other cores.
    audit = audit_assignment(ROOT / "solutions" / name / f"{name}.ipynb", seeds=3, jobs=1)
    shown = io.StringIO()
    print_audit(audit, Console(file=shown))
    assert not audit.wrong_verdicts, shown.getvalue()
    assert not audit.survivors, shown.getvalue()
    assert not audit.stale, shown.getvalue()
    counts = Counter((verdict.question, verdict.trial) for verdict in audit.verdicts)
    few = [(q, kind) for q in audit.questions for kind in ("right", "wrong") if counts[q, kind] < 2]
    assert not few
    assert len(audit.mutants) > 2 * len(audit.questions)

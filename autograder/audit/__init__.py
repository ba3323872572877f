"""Audits an assignment's tests, by grading notebooks whose fair grade is known, and mutants."""

from autograder.audit.answers import Answer, fill_in, read_answers
from autograder.audit.auditor import audit_assignment
from autograder.audit.findings import Audit, Mutant, Verdict
from autograder.audit.text import print_audit

__all__ = [
    "Answer",
    "Audit",
    "Mutant",
    "Verdict",
    "audit_assignment",
    "fill_in",
    "print_audit",
    "read_answers",
]

"""Counts a class's mistakes: each slip once, across questions, and blank work apart."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from autograder.gradebook import QuestionStanding, Standing
from autograder.model.assignment import Assignment
from autograder.model.result import NOT_ANSWERED
from autograder.report.verdicts import tone_of
from autograder.source.text import words

# These say what a test saw and not what the student did, as does any "... in a cell".
SYMPTOMS = frozenset(
    {
        *("out of range", "wrong shape", "wrong type", "not finite", "returns nothing"),
        *("not defined", "raised an error", "raises an error", "the model can't predict"),
    }
)
_NEVER_FOLLOWS = ("SyntaxError in a cell", "IndentationError in a cell")


@dataclass(frozen=True)
class Mistake:
    """One mistake, and who made it on which question."""

    # "" gathers the answers that lost points to no named mistake.
    label: str
    by_question: dict[str, list[Standing]]

    @property
    def students(self) -> list[Standing]:
        found = {s.student: s for some in self.by_question.values() for s in some}
        return [found[student] for student in sorted(found)]


def named_mistakes(answer: QuestionStanding) -> list[str]:
    """The answer's labels, without symptoms where a test has named their cause."""
    if answer.mark and tone_of(answer) == "full":
        return []  # A person has overruled the tests.
    return causes([label for label in answer.mistakes if label != NOT_ANSWERED])


def causes(labels: Sequence[str]) -> list[str]:
    """The labels that say what the student did or, with none, the first symptom."""
    return [label for label in labels if not _is_symptom(label)] or list(labels[:1])


def class_mistakes(
    assignment: Assignment, graded: Sequence[Standing], blank: set[tuple[str, str]]
) -> list[Mistake]:
    """The mistakes, named ones first, then by count. `blank` holds (student, question) pairs."""
    uses = _questions_used(assignment)
    labels: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for standing in graded:
        for question, own in _own_labels(standing, uses, blank):
            labels[question][standing.student] = own
    found: dict[str, dict[str, list[Standing]]] = defaultdict(lambda: defaultdict(list))
    for at, question in enumerate(q.name for q in assignment.questions):
        counted = _without_echoes(labels[question])
        for standing in graded:
            is_blank = (standing.student, question) in blank
            comments = () if is_blank else standing.questions[at].comments
            deductions = [comment.text for comment in comments if comment.points < 0]
            own = counted.get(standing.student, [])
            named = [label for label in [*own, *deductions] if label]
            for label in dict.fromkeys(named or own):
                found[label][question].append(standing)
    mistakes = [Mistake(label, dict(by_question)) for label, by_question in found.items()]
    return sorted(mistakes, key=lambda m: (not m.label, -len(m.students), m.label))


def _own_labels(
    standing: Standing, uses: Mapping[str, set[str]], blank: set[tuple[str, str]]
) -> Iterator[tuple[str, list[str]]]:
    """Each failed question's labels, unless they only follow from an earlier question's failure."""
    failed: set[str] = set()
    for answer in standing.questions:
        if not (answer.failed or answer.mistakes) or (answer.mark and tone_of(answer) == "full"):
            continue
        labels = named_mistakes(answer) or ([] if NOT_ANSWERED in answer.mistakes else [""])
        follows = failed & uses[answer.name] and all(
            (not label or _is_symptom(label)) and label not in _NEVER_FOLLOWS for label in labels
        )
        failed.add(answer.name)
        if not follows and (standing.student, answer.name) not in blank:
            yield answer.name, labels


def _without_echoes(labels: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """One question's labels by student, without those that only ever come with another."""
    holders = defaultdict(set)
    for student, own in labels.items():
        for label in own:
            holders[label].add(student)
    echoes: set[str] = set()
    for label in reversed(holders):
        if any(holders[label] <= holders[other] for other in holders.keys() - echoes - {label}):
            echoes.add(label)
    return {s: [label for label in own if label not in echoes] for s, own in labels.items()}


def _is_symptom(label: str) -> bool:
    return label in SYMPTOMS or label.endswith(" in a cell")


def _questions_used(assignment: Assignment) -> dict[str, set[str]]:
    """For each question, the earlier ones whose answers its solution uses."""
    uses: dict[str, set[str]] = {}
    owners: dict[str, str] = {}
    for question in assignment.questions:
        code = (c for c in assignment.solution if (c.question, c.kind) == (question.name, "code"))
        read = words(" ".join(cell.source for cell in code)) - set(question.defines)
        uses[question.name] = {owners[name] for name in read & owners.keys()}
        owners |= dict.fromkeys(question.defines, question.name)
    return uses

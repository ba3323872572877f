"""Compares the submissions in a gradebook."""

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

from autograder.errors import InputError
from autograder.gradebook import Gradebook, digest
from autograder.intake.reading.side_files import unpack
from autograder.model.assignment import Assignment
from autograder.similarity.answers import SAVED_OUTPUTS, AnswerReader, Work, output_answer
from autograder.similarity.evidence import suspect_pairs
from autograder.similarity.excerpts import side_by_side
from autograder.similarity.holders import index_class
from autograder.similarity.pairs import PAGES, Match, SimilarPair
from autograder.similarity.saved_outputs import saved_lines, values_when_run


def compare_class(
    gradebook: Gradebook, students: list[str]
) -> Iterator[tuple[SimilarPair, list[Match]]]:
    """Yield the pairs that deserve a look, strongest first, each with its answers side by side."""
    works = _read_class(gradebook, students)
    index = index_class(works)
    found = suspect_pairs(index, len(works), len(students))
    for (a, b), strength in sorted(found.items(), key=lambda item: -round(item[1], 1)):
        matches = [
            side_by_side(part, ours, theirs, index[part])
            for part, ours in works[a].items()
            if part in index and (theirs := works[b].get(part)) and ours.text and theirs.text
        ]
        alike = [match for match in matches if match.rare_lines]
        alike = alike or [match for match in matches if match.a.common_lines]
        titles = tuple(dict.fromkeys(match.part.title for match in alike))
        pair = students[a], students[b]
        page = f"{PAGES}/{digest(pair)}.html"
        yield SimilarPair(*pair, round(strength, 1), titles, page), matches


def _read_class(gradebook: Gradebook, students: list[str]) -> list[Work]:
    """Each student's work, then the solution, which counts as a classmate but is never listed."""
    assignment = gradebook.assignment
    reader = AnswerReader(assignment)
    works, saved = [], []
    runs_giving: Counter[str] = Counter()
    for student in students:
        result = gradebook.result(student)
        files = _unpacked(gradebook.files(student), assignment) if result.cells else {}
        works.append(
            reader.read(
                (run.cell for run in result.cells if not run.cell.file), _modules(files, assignment)
            )
        )
        saved.append(saved_lines(files))
        runs_giving.update(values_when_run(result))
    for work, lines in zip(works, saved, strict=True):
        work[SAVED_OUTPUTS] = output_answer(lines, runs_giving)
    if assignment.solution:
        works.append(reader.read(assignment.solution, {}))
    return works


def _unpacked(files: dict[str, bytes], assignment: Assignment) -> dict[str, bytes]:
    try:
        return unpack(files, assignment)[0]
    except InputError:  # Such as a given zip of data, which grading did not open.
        return files


def _modules(files: Mapping[str, bytes], assignment: Assignment) -> dict[str, bytes]:
    """The Python files that the assignment asks students to write."""
    asked = {PurePosixPath(path).name for path in assignment.student_files if path.endswith(".py")}
    named = {PurePosixPath(path).name: content for path, content in sorted(files.items())}
    return {name: content for name, content in named.items() if name in asked}

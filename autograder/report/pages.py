"""Writes the pages. Each is one file that runs no script and fetches nothing."""

from functools import cache
from pathlib import Path
from urllib.parse import quote

from autograder.gradebook import Gradebook
from autograder.model.result import Result
from autograder.report.copied_work import update_similar_pairs
from autograder.report.feedback import sections_of
from autograder.report.rendering import page_assets, templates
from autograder.report.summary import summarise
from autograder.similarity import SimilarPair


def write_feedback_page(gradebook: Gradebook, student: str, result: Result | None = None) -> Path:
    """Write one student's page. Passing the stored `result` saves reading it again."""
    with gradebook.locked():
        standing = gradebook.standing(student)
        result = result or gradebook.result(student)
        return _write(
            gradebook,
            gradebook.feedback_path(student),
            "feedback",
            assignment=gradebook.assignment,
            standing=standing,
            notes=result.notes,
            sections=sections_of(standing, result),
        )


def write_class_report(gradebook: Gradebook) -> Path:
    pages = gradebook.feedback_path("").parent.relative_to(gradebook.folder).as_posix()
    similar = update_similar_pairs(gradebook)
    with gradebook.locked():
        return _write(
            gradebook,
            gradebook.report_path,
            "class",
            assignment=gradebook.assignment,
            summary=summarise(gradebook),
            similar=similar,
            page_of=cache(lambda student: f"{pages}/{quote(student, safe='')}.html"),
        )


def write_missing_pages(gradebook: Gradebook) -> None:
    """Write the pages that a change has removed, or that a stopped run never came to."""
    students = gradebook.students_without_feedback()
    gradebook.write_each(students, lambda student: write_feedback_page(gradebook, student))
    if not gradebook.made.is_current(gradebook.report_path):
        write_class_report(gradebook)


def find_similar(folder: Path | str) -> tuple[SimilarPair, ...]:
    """The pairs that deserve a look in a folder that `grade` wrote, strongest first.

    It writes `similar.csv` there, and each pair's side-by-side page.
    """
    with Gradebook(folder) as gradebook:
        pairs = update_similar_pairs(gradebook)
        write_missing_pages(gradebook)
        return pairs


def _write(gradebook: Gradebook, path: Path, page: str, **context: object) -> Path:
    template = templates().get_template(f"{page}.html")
    gradebook.made.write(path, template.render(assets=page_assets(f"{page}.css"), **context))
    return path

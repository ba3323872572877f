"""Writes the pages. Each is one file that fetches nothing, and runs no script but ours."""

from functools import cache
from importlib import import_module
from pathlib import Path
from urllib.parse import quote

from autograder.gradebook import Gradebook
from autograder.model.result import Result
from autograder.model.titles import question_titles, short_titles
from autograder.report.blanks import untouched_questions
from autograder.report.copied_work import update_similar_pairs
from autograder.report.feedback import sections_of, stopped_cells
from autograder.report.names import distinct_names
from autograder.report.rendering import page_assets, templates
from autograder.report.summary import summarise
from autograder.similarity import SimilarPair

_SCRIPTS = {"class": "class.js"}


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
            titles=question_titles(gradebook.assignment),
            untouched=untouched_questions(gradebook.assignment, standing, result),
            stopped=stopped_cells(result),
        )


def write_class_report(gradebook: Gradebook) -> Path:
    pages = gradebook.feedback_path("").parent.relative_to(gradebook.folder).as_posix()
    similar = update_similar_pairs(gradebook)
    with gradebook.locked():
        titles = question_titles(gradebook.assignment)
        summary = summarise(gradebook, titles)
        return _write(
            gradebook,
            gradebook.report_path,
            "class",
            assignment=gradebook.assignment,
            summary=summary,
            titles=titles,
            short_titles=short_titles(titles),
            names=distinct_names(summary.standings),
            similar=similar,
            page_of=cache(lambda student: f"{pages}/{quote(student, safe='')}.html"),
        )


def prepare_pages() -> None:
    """Load all that the pages need, for a caller that has to wait for something else anyway."""
    import_module("autograder.similarity.comparison")
    for page in ("page", "feedback", "class"):
        templates().get_template(f"{page}.html")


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
    assets = page_assets(f"{page}.css", _SCRIPTS.get(page, ""))
    gradebook.made.write(path, template.render(assets=assets, **context))
    return path

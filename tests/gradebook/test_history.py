"""Nothing that a person saved is overwritten, and several may save at once."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from sample_results import ASSIGNMENT, graded
from stored_class import stored_class

from autograder.gradebook import Gradebook, Inputs, Mark, entry_of
from autograder.model.assignment import Assignment, Question
from autograder.model.people import Upload
from autograder.model.settings import Limits


@pytest.fixture
def book(tmp_path):
    with stored_class(tmp_path, ASSIGNMENT, [graded("a"), graded("b")]) as book:
        yield book


def test_every_change_of_a_mark_is_kept_with_who_and_when(book):
    start = datetime.now(UTC)
    for author, mark in [("kim", Mark(1)), ("sam", Mark(2, "Better.")), ("kim", None)]:
        book.set_mark("a", "why", mark, author=author)
    records = book.history.marks("a", "why")
    assert [(r.change.author, r.mark) for r in records] == [
        ("kim", Mark(1)),
        ("sam", Mark(2, "Better.")),
        ("kim", None),
    ]
    assert start <= records[0].change.time <= records[2].change.time <= datetime.now(UTC)


def test_so_is_every_change_of_a_comment_and_its_number_is_not_used_again(book):
    id = book.add_comment("why", "Vague.", -1).id
    book.edit_comment(id, "Vague.", -2, author="kim")
    book.delete_comment(id)
    assert [r.comment and r.comment.points for r in book.history.comment(id)] == [-1, -2, None]
    assert book.comments() == [] and book.add_comment("why", "Other.").id != id


def test_several_marks_make_one_change_or_none(book):
    with book.changing("kim") as change:
        for student in "ab":
            book.set_mark(student, "why", Mark(1))
    with Gradebook(book.folder, keep_standings=True) as keeper:
        with pytest.raises(KeyboardInterrupt), keeper.changing("sam"):
            keeper.set_mark("a", "why", Mark(3))
            assert [s.total for s in keeper.standings()] == [5, 3]
            raise KeyboardInterrupt
        assert [s.total for s in keeper.standings()] == [3, 3]
    assert book.history.marks(change=change.id) == book.history.marks()
    assert [record.change for record in book.history.marks()] == [change, change]


def test_versions_wait_for_their_results_and_the_last_one_counts(book):
    def record(version, right):
        result, inputs = graded("c", right=right), Inputs(version.digest, "tests", Limits(), "")
        book.record(entry_of(result, ASSIGNMENT, version.upload, inputs), result, None, version.id)

    first, second = (book.add_version("c", Upload("", "c"), {"c.py": n}) for n in (b"1", b"2"))
    with Gradebook(book.folder) as other:
        assert (other.history.versions("c"), other.students()) == ([first, second], ["a", "b"])
    record(second, right=False)
    record(first, right=True)
    assert (book.standing("c").total, book.files("c")) == (0, {"c.py": b"2"})
    book.choose_version(first.id)
    record(second, right=False)
    assert book.standing("c").total == 2


def test_threads_and_processes_mark_at_once_and_lose_nothing(book):
    script = (
        "import sys; from autograder.gradebook import Gradebook, Mark\n"
        "book = Gradebook(sys.argv[1])\n"
        "for n in range(15): book.set_mark('ab'[n % 2], 'why', Mark(n % 4), author='process')"
    )

    def mark(n):
        book.set_mark("ab"[n % 2], "why", Mark(n % 4), author="thread")

    others = [subprocess.Popen([sys.executable, "-c", script, book.folder]) for _ in range(2)]
    count = 0
    with ThreadPoolExecutor(3) as threads:
        while any(other.poll() is None for other in others):
            count += len(list(threads.map(mark, range(6))))
    assert [other.returncode for other in others] == [0, 0]
    assert len(book.history.marks()) == 30 + count
    last = {record.student: record.mark.points for record in book.history.marks()}
    rows = book.grades_path.read_text().splitlines()[1:]
    assert {row[0]: float(row[-1]) for row in rows} == last
    assert not book.made.aside.exists()


def test_no_two_columns_of_grades_csv_share_a_name(tmp_path):
    names = ["total", "total (question)", "Student", "days_late", "q1"]
    with stored_class(tmp_path, Assignment("hw", tuple(Question(n, 1) for n in names)), []) as book:
        assert book.grades_path.read_text().strip().split(",")[4:] == [
            "total (question) (question)",
            "total (question)",
            "Student (question)",
            "days_late (question)",
            "q1",
        ]

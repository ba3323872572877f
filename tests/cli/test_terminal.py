import io
import subprocess
import sys

import pytest
from copied_work_kit import honest_class, store
from sample_results import ASSIGNMENT, MISTAKE, graded, not_graded
from stored_class import stored_class

from autograder.cli.progress import progress_bar
from autograder.cli.summary import print_summary
from autograder.gradebook import Gradebook, ScoreChange
from autograder.grading import GradingSummary


@pytest.fixture
def closing(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.delenv("FORCE_COLOR", raising=False)

    def closing(results, run=None):
        with stored_class(tmp_path, ASSIGNMENT, results) as book:
            print_summary(book, run)
        return capsys.readouterr().out

    return closing


def test_a_small_class_is_listed_student_by_student(closing, tmp_path):
    text = closing([graded("student-01"), graded("student-02", right=False), not_graded("empty")])
    lines = [" ".join(line.split()) for line in text.splitlines()]
    assert "student-02 0 / 5 accuracy" in lines
    assert f"accuracy 1 / 2 50% {MISTAKE} (1)" in lines
    assert "- empty: The file is empty." in lines
    assert lines[-1] == f"Class report: {tmp_path / 'report.html'}"


@pytest.mark.parametrize("copied", [True, False])
def test_similar_work_is_mentioned_if_there_is_any(tmp_path, capsys, copied):
    answers = honest_class(4)
    with Gradebook(store(tmp_path, answers | {"s01": answers["s00" if copied else "s01"]})) as book:
        print_summary(book)
    lines = [line for line in capsys.readouterr().out.splitlines() if "Similar" in line]
    assert lines == [f"Similar work, 1 pair to look at: {tmp_path / 'similar.csv'}"] * copied


def test_a_large_class_fits_a_screen_or_two(closing):
    results = [graded(f"student-{number}") for number in range(100)]
    results += [not_graded(f"{'long' * 30}-{number}", f"Reason {number}") for number in range(100)]
    lines = closing(results).splitlines()
    assert len(lines) < 40
    assert max(map(len, lines[:-2])) <= 80
    assert "  - and 95 more in the class report" in lines


def test_every_move_is_printed_with_its_cause(closing, tmp_path):
    score_changes = tuple(
        ScoreChange(f"student-{number}", None, 2, "new files") for number in range(300)
    )
    text = closing(
        [graded("student-1")], GradingSummary(tmp_path, 1, 7, score_changes, ("A notice.",))
    )
    assert text.count(": not graded -> 2 (new files)") == 300
    assert "1 run now, 7 unchanged" in text
    assert "A notice." in text


def test_students_text_is_neither_markup_nor_escape_codes(closing, tmp_path):
    typed = "[bold]:smile:[/red]\x1b[2J\x1b]0;title\x07\x9b1m\r\u202e"
    run = GradingSummary(tmp_path, 1, 0, (ScoreChange(typed, 1, 2, typed),), (typed,))
    text = closing([not_graded("[red]name", typed)], run)
    assert text.count("[bold]:smile:[/red]") == 4
    assert "[red]name" in text
    assert not set(text) & set("\x1b\x07\x9b\r\u202e")


def test_an_ascii_pipe_takes_any_name(closing, monkeypatch):
    pipe = io.TextIOWrapper(io.BytesIO(), encoding="ascii", write_through=True)
    monkeypatch.setattr(sys, "stdout", pipe)
    closing([graded("élève-01")])
    assert b"?l?ve-01" in pipe.buffer.getvalue()


@pytest.mark.parametrize(("terminal", "last"), [(False, "Graded 50 of 50\n"), (True, "50/50")])
def test_progress_is_a_bar_on_a_terminal_and_plain_lines_in_a_log(monkeypatch, terminal, last):
    stream = io.StringIO()
    stream.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setenv("TERM", "xterm")
    with progress_bar() as advance:
        for done in range(51):
            advance(done, 50)
    assert last in stream.getvalue()
    assert ("\x1b" in stream.getvalue()) == terminal


def test_importing_the_report_loads_nothing_that_renders():
    code = "import sys, autograder.report; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"jinja2", "rich", "markdown_it", "nh3", "numpy"} & set(loaded)

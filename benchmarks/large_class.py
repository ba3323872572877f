"""A graded and half-marked class of any size. One notebook is run, and gives the other results."""

import json
import random
import zipfile
from dataclasses import replace
from pathlib import Path

from msgspec import structs

import autograder
from autograder.gradebook import Gradebook, Mark, digest, entry_of
from autograder.grading import GradingSummary
from autograder.intake import find_submissions
from autograder.model.result import Output, QuestionResult, Result
from benchmarks.copied_work import handing_in
from benchmarks.copied_work.honest import Answers
from benchmarks.copied_work.labelled_class import CODE, TEXT, labelled_class

MISTAKES = ("", "fitted on the test rows", "wrong shape", "off by one", "wrong axis")
LATE = {"late": {"due": "2020-01-10 23:59", "timezone": "UTC", "penalty_per_day": 10}}


class LargeClass:
    """A Canvas download with its roster, and the folder that holds its results and marks."""

    def __init__(self, folder: Path, size: int) -> None:
        self.folder, self.size, self.rng = folder, size, random.Random(size)
        self.download, self.roster = folder / "submissions.zip", folder / "canvas.csv"
        self.graded = folder / "graded"
        self.assignment, self.handout = handing_in.build_homework(folder / "source")
        answers = labelled_class(size, seed=18).answers.values()
        self.answers = {str(1000 + number): own for number, own in enumerate(answers)}
        self._write_download()
        self._store_results()
        self._mark_half()

    def grade(self, submissions: Path) -> GradingSummary:
        options = {"roster": self.roster, "settings": LATE}
        return autograder.grade(self.assignment, submissions, self.graded, **options)

    def _notebook(self, answers: Answers) -> str:
        notebook = json.loads(self.handout)
        for cell in notebook["cells"]:
            name = cell["id"].removesuffix("-answer")
            cell["source"] = answers.get(name, cell["source"])
            if name in CODE and name in answers:
                text = f"{self.rng.random():.4f}\n"
                cell["outputs"] = [{"output_type": "stream", "name": "stdout", "text": text}]
        return json.dumps(notebook)

    def _write_download(self) -> None:
        with zipfile.ZipFile(self.download, "w", zipfile.ZIP_DEFLATED) as archive:
            for id, own in self.answers.items():
                archive.writestr(f"doejane{id}_{id}_7{id}_neighbours.ipynb", self._notebook(own))
        header = "Student,ID,SIS User ID,SIS Login ID,Section,HW (1)\nPoints Possible,,,,,10\n"
        rows = "".join(f'"Doe, Jane{id}",{id},,jd{id},A,\n' for id in self.answers)
        self.roster.write_text(header + rows)

    def _store_results(self) -> None:
        solved = self.folder / "solved.ipynb"
        solved.write_text(self._notebook(handing_in.SOLUTION))
        self.grade(solved)
        with (
            find_submissions([self.download], self.assignment) as found,
            Gradebook(self.graded) as book,
            book.locked(),
        ):
            run, inputs = book.result("solved"), book.standing("solved").inputs
            book.drop("solved")
            for work in found.handed_in:
                result = self._result(run, work.student, self.answers[work.upload.lms_id])
                own = structs.replace(inputs, files=digest(work.read()))
                entry = entry_of(result, self.assignment, work.upload, own)
                book.record(entry, result, work.read()[0])

    def _result(self, solved: Result, student: str, answers: Answers) -> Result:
        blanks = {cell.id: cell.source for cell in self.assignment.handout}
        cells = tuple(
            replace(
                run,
                cell=replace(run.cell, source=answers.get(run.cell.question, blanks[run.cell.id])),
                outputs=(Output("text", f"{self.rng.random():.4f}"),) * (run.cell.kind == "code"),
            )
            if run.cell.role == "answer"
            else run
            for run in solved.cells
        )
        questions = tuple(self._verdict(q, q.name in answers) for q in solved.questions)
        return replace(solved, student=student, cells=cells, questions=questions)

    def _verdict(self, passed: QuestionResult, is_answered: bool) -> QuestionResult:
        if passed.manual or (is_answered and self.rng.random() > 0.25):
            return passed
        mistake = self.rng.choice(MISTAKES) if is_answered else "not answered"
        message = f"The test found this: {mistake}."
        case = replace(passed.cases[0], outcome="failed", mistake=mistake, message=message)
        return replace(passed, score=0, cases=(case,), feedback=message)

    def _mark_half(self) -> None:
        """Mark all of the first written question, and half of the second."""
        with Gradebook(self.graded) as book, book.changing():
            for question, every in zip(TEXT, (1, 2), strict=True):
                ids = [book.add_comment(question, f"Omits {n}.", -0.25).id for n in range(8)]
                for student in book.students()[::every]:
                    mark = Mark(comment_ids=tuple(self.rng.sample(ids, 2)))
                    book.set_mark(student, question, mark)

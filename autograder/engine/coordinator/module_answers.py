"""The answers that a student wrote in modules: which are blank, and which depend on others."""

import ast
import copy
from collections.abc import Collection, Iterator
from pathlib import PurePosixPath

from autograder.engine.coordinator.plan import Plan, runs
from autograder.engine.coordinator.question_tester import QuestionVerdicts
from autograder.engine.protocol.messages import Verdict
from autograder.model.assignment import Question
from autograder.model.result import NOT_ANSWERED
from autograder.model.submission import Submission
from autograder.source.module_parts import (
    Part,
    mentioned_by,
    modules_in_use,
    parts_of,
    parts_of_cells,
    parts_of_helpers,
    reached,
)
from autograder.source.module_repair import module_text, repaired
from autograder.source.parsing import parse_or_empty


class ModuleAnswers:
    """One submission's modules, beside the starters and the solution."""

    def __init__(self, submission: Submission, plan: Plan) -> None:
        self.submission, self.assignment = submission, plan.assignment
        self.modules = modules_in_use(self.assignment, submission.files)
        self.parts = [*parts_of(self.modules), *parts_of_cells(submission.cells)]
        self.written_cells = [
            cell
            for cell in filter(runs, submission.cells)
            if cell.role == "answer" and not plan.is_untouched(cell)
        ]
        given = [*parts_of(self.assignment.starter_files), *parts_of_cells(self.assignment.handout)]
        handed_out = {(part.key, part.code) for part in given}
        self.written = [part for part in self.parts if (part.key, part.code) not in handed_out]
        self.parts += parts_of_helpers(self.assignment)

    def was_tried(self, question: Question) -> bool:
        """Whether the student wrote any of the question's own code."""
        if own := self.assignment.module_answers.get(question.name):
            return any(part.key in own for part in self.written)
        return any(cell.question == question.name for cell in self.written_cells)

    def mark_if_blank(self, tested: QuestionVerdicts) -> None:
        """Call a blank answer unanswered, and take back what the starter's own code earned."""
        question = tested.checkpoint.question
        blanks = self._blanks(question)
        if not blanks or (tested.has_passed() and self.written):
            return
        listed = ", ".join(dict.fromkeys(f"`{part.name}` in {part.file}" for part in blanks))
        verdict = Verdict("failed", f"Not written yet: {listed}.", NOT_ANSWERED)
        has_work = any(part in self.written for part in self._reached(question, whole_classes=True))
        for index, first in tested.by_index.items():
            if not has_work or getattr(first, "outcome", "") != "passed":
                tested.by_index[index] = verdict

    def _blanks(self, question: Question) -> list[Part]:
        """The parts that the question is about, if they are all as they were handed out."""
        answers = self.assignment.module_answers
        asked = {key for keys in answers.values() for key in keys}
        used = {part.key for part in self._reached(question, whole_classes=False)}
        own = set(answers.get(question.name) or asked & used)
        blanks = [part for part in self.parts if part.key in own]
        names = {name for part in blanks for name in (*part.names, part.owner)}
        files = {PurePosixPath(part.file).name for part in blanks}
        is_answered = any(
            part.key in own or (not part.owner and names.intersection(part.names))
            for part in self.written
        )
        # A cell may write the module, as `%%writefile` does.
        in_cells = (
            cell.question == question.name or any(file in cell.source for file in files)
            for cell in self.written_cells
        )
        return [] if is_answered or any(in_cells) else blanks

    def _reached(self, question: Question, *, whole_classes: bool) -> list[Part]:
        mentioned = mentioned_by(question, self.submission.cells)
        return reached(mentioned, self.parts, whole_classes=whole_classes)

    def depended_on(self, question: Question, earlier: Collection[str]) -> tuple[str, ...]:
        """Those of the `earlier` questions whose code this one's may run."""
        # The student may have deleted or misspelt a function that they call.
        known = {part.key for part in self.parts}
        lacking = [p for p in parts_of(self.assignment.starter_files) if p.key not in known]
        mentioned = mentioned_by(question, self.submission.cells)
        used = {p.key for p in reached(mentioned, [*self.parts, *lacking], whole_classes=True)}
        answers = self.assignment.module_answers
        return tuple(name for name in earlier if used.intersection(answers.get(name, ())))

    def with_solutions_to(self, questions: Collection[str]) -> dict[str, bytes]:
        """The submission's files, with the solution's code for these questions in its modules."""
        keys = {key for name in questions for key in self.assignment.module_answers[name]}
        files = dict(self.submission.files)
        for path, data in self.modules.items():
            solution = parts_of({path: self.assignment.solution_files[path]})
            if right := [part for part in solution if part.key in keys]:
                theirs = [part for part in self.parts if part.file == path]
                files[path] = _substituted(data, theirs, right, solution).encode()
        return files


def _substituted(data: bytes, theirs: list[Part], right: list[Part], solution: list[Part]) -> str:
    """The module with the `right` parts, and the imports and helpers that only those have."""
    known = {part.key for part in theirs}
    uses = frozenset().union(*(part.uses | {part.owner} for part in right))
    lacking = [part for part in solution if part.key not in known]
    added = [*right, *reached(uses, lacking, whole_classes=False)]
    by_key = {part.key: part for part in right}
    by_line = {part.node.lineno: by_key[part.key] for part in theirs if part.key in by_key}

    def swapped(body: list[ast.stmt], owner: str) -> Iterator[ast.stmt]:
        is_future = [getattr(node, "module", "") == "__future__" for node in body]
        yield from (node for node, future in zip(body, is_future, strict=True) if future)
        yield from (part.node for part in lacking if part in added and part.owner == owner)
        for node in (node for node, future in zip(body, is_future, strict=True) if not future):
            if isinstance(node, ast.ClassDef):
                changed = copy.copy(node)
                changed.body = list(swapped(node.body, node.name))
                yield changed
            else:
                yield by_line[node.lineno].node if node.lineno in by_line else node

    body = parse_or_empty(repaired(module_text(data))[0]).body
    return ast.unparse(ast.Module(list(swapped(body, "")), []))

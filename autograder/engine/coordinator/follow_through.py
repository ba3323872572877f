"""Tries failed questions again with the solution's answers to the failed questions before them."""

import ast
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from autograder.engine.coordinator.checkpoints import Checkpoint
from autograder.engine.coordinator.plan import Plan, runs
from autograder.model.assignment import Question
from autograder.model.cell import Cell
from autograder.source.cases import words_in_tests
from autograder.source.dependence import affected_by, needed_statements
from autograder.source.names import assigned_names, defined_names, free_names, read_names
from autograder.source.parsing import parse_or_empty
from autograder.source.text import words

_HELPER = '__import__("autograder.engine.worker.substitution", fromlist=[""])'


@dataclass(frozen=True)
class Step:
    """A question that went wrong, in the notebook of the second run."""

    checkpoint: Checkpoint
    # The earlier questions that went wrong and that it depends on. With none, it isn't tried again.
    depends_on: tuple[str, ...]

    @property
    def substitution(self) -> int:
        """The ordinal of the cell that puts the solution's answer in its place."""
        return self.checkpoint.position


@dataclass(frozen=True)
class SecondRun:
    cells: tuple[Cell, ...]
    steps: tuple[Step, ...]
    # By ordinal: that of the same cell in the first run, if no substitution can affect it.
    unaffected: Mapping[int, int]


def second_run(wrong: Sequence[Checkpoint], cells: Sequence[Cell], plan: Plan) -> SecondRun | None:
    """The student's notebook with a substitution after each `wrong` question, if any could help."""
    running = list(filter(runs, cells))
    waiting = sorted(wrong, key=lambda checkpoint: checkpoint.order)
    starts = {_first_answer(each, running): each.question for each in reversed(waiting)}
    new: list[Cell] = []
    steps: list[Step] = []
    unaffected: dict[int, int] = {}
    # By question that went wrong: the names whose values may depend on its answer.
    affected: dict[str, set[str]] = {}
    remembered: set[str] = set()
    for at, cell in enumerate([*running, None]):
        while waiting and waiting[0].position == at:
            question = (checkpoint := waiting.pop(0)).question
            if question.name not in remembered:
                new.append(_remembering(question, [], plan))
            own = [c for c in running[:at] if (c.question, c.role) == (question.name, "answer")]
            causes = _causes(question, own, affected) if _was_tried(question, own, plan) else ()
            steps.append(Step(replace(checkpoint, position=len(new)), causes))
            replaced = [*_answers(question, plan), *_overwritten(question, own, plan)]
            new.append(_substituting(question, replaced, plan))
            affected[question.name] = {*replaced, *_inputs(question, own, plan)}
        if cell is None or not waiting:
            break
        if question_here := starts.get(at):
            own = [c for c in running[at:] if c.question == question_here.name]
            new.append(_remembering(question_here, own, plan))
            remembered.add(question_here.name)
        if not _read_by([cell]).intersection(name for each in affected.values() for name in each):
            unaffected[len(new)] = at
        for names in affected.values():
            names |= affected_by(cell.source, names)
        new.append(cell)
    while steps and not steps[-1].depends_on:
        steps.pop()
    return SecondRun(tuple(new), tuple(steps), unaffected) if steps else None


def is_judged_by(later: Checkpoint, earlier: Checkpoint, plan: Plan) -> bool:
    """Whether both ask only for functions, and the later one's tests name one of the earlier's."""
    asked = [_functions_asked_for(each.question, plan) for each in (earlier, later)]
    used = asked[0] & words_in_tests(later.question)
    return earlier.order < later.order and all(asked) and bool(used)


def _functions_asked_for(question: Question, plan: Plan) -> set[str]:
    """The names that it asks for, if they are all functions."""
    trees = (parse_or_empty(cell.source) for cell in plan.solution_cells(question))
    functions = {node.name for t in trees for node in t.body if isinstance(node, ast.FunctionDef)}
    asked = set(_answers(question, plan))
    return asked if asked <= functions else set()


def _first_answer(checkpoint: Checkpoint, cells: Sequence[Cell]) -> int:
    key = checkpoint.question.name, "answer"
    own = (at for at, c in enumerate(cells[: checkpoint.position]) if (c.question, c.role) == key)
    return next(own, -1)


def _was_tried(question: Question, own: Sequence[Cell], plan: Plan) -> bool:
    """Whether the student wrote any code for the question, and left none of its answers blank."""
    handout = {_code(cell.source) for cell in plan.assignment.handout if plan.is_untouched(cell)}
    written = [
        cell.source for cell in own if _code(cell.source) not in {*handout, "", "pass", "..."}
    ]
    blank = {n for cell in own for n in assigned_names(cell.source, placeholders=True)}
    blank -= {name for source in written for name in assigned_names(source)}
    asked = plan.asked_for[question.name]
    return bool(written) and not (asked and asked <= blank)


def _code(source: str) -> str:
    return ast.unparse(parse_or_empty(source))


def _causes(
    question: Question, own: Sequence[Cell], affected: Mapping[str, Collection[str]]
) -> tuple[str, ...]:
    used = _read_by(own) | words_in_tests(question)
    return tuple(earlier for earlier, names in affected.items() if used.intersection(names))


def _read_by(cells: Sequence[Cell]) -> set[str]:
    return {name for cell in cells for name in read_names(parse_or_empty(cell.source))}


def _answers(question: Question, plan: Plan) -> list[str]:
    """The names that the question asks for, as opposed to the solution's own variables."""
    assignment = plan.assignment
    shown = (
        cell.source
        for cell in assignment.handout
        if cell.role == "given" or cell.question == question.name
    )
    known = words(" ".join(shown)).union(*map(words_in_tests, assignment.questions))
    return [name for name in question.defines if name in known]


def _overwritten(question: Question, own: Sequence[Cell], plan: Plan) -> list[str]:
    """The names that the solution only reads, but to which the student's answer gave new values."""
    solved = plan.solution_cells(question)
    read = {name for cell in solved for name in free_names(parse_or_empty(cell.source))}
    rebound = {name for cell in own for name in defined_names(cell.source, imports=False)}
    return sorted(read & rebound)


def _inputs(question: Question, own: Sequence[Cell], plan: Plan) -> Iterator[str]:
    """The names that the student's answer or the solution may have changed in place."""
    for cell in (*own, *plan.solution_cells(question)):
        tree = parse_or_empty(cell.source)
        if any(map(_changes_in_place, ast.walk(tree))):
            yield from free_names(tree)


def _changes_in_place(node: ast.AST) -> bool:
    match node:
        case ast.AugAssign() | ast.Delete() | ast.Expr(value=ast.Call(func=ast.Attribute())):
            return True
        case ast.Subscript(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store()):
            return True
    return isinstance(node, ast.Attribute) and node.attr.startswith("pop")


def _remembering(question: Question, own: Sequence[Cell], plan: Plan) -> Cell:
    inputs = sorted(set(_inputs(question, own, plan)))
    return _our_cell(f"{_HELPER}.remember(globals(), {question.name!r}, {inputs!r})")


def _substituting(question: Question, replaced: list[str], plan: Plan) -> Cell:
    own = plan.solution_cells(question)
    code = "\n".join(_code(cell.source) for cell in own)
    # It may need the solution's own imports and variables, which the student's notebook lacks.
    solution = [cell for cell in plan.assignment.solution if runs(cell)]
    above = solution[: solution.index(own[0])] if own else []
    known = {name for other in plan.assignment.questions for name in _answers(other, plan)}
    known.update(
        name for cell in above if cell.role == "given" for name in defined_names(cell.source)
    )
    sources = [cell.source for cell in above if cell.role == "answer"]
    code = f"{needed_statements(sources, free_names(parse_or_empty(code)), known)}\n{code}"
    arguments = f"{question.name!r}, {code!r}, {replaced!r}"
    return _our_cell(f"{_HELPER}.substitute(globals(), {arguments})")


def _our_cell(source: str) -> Cell:
    return Cell("code", source, role="given")

"""A small assignment and ready-made results, for tests of the pages."""

import base64
from dataclasses import replace

from autograder.model.assignment import Assignment, Case, Question
from autograder.model.cell import Cell
from autograder.model.result import CaseResult, CellRun, Output, QuestionResult, Result

# What no student may see.
HIDDEN_SOURCE = "assert accuracy == secret_reference_value"
HIDDEN_NAME = "test_equals_secret_figure"
DETAIL = "Traceback of the hidden test"
SOLUTION = "accuracy = the_instructors_own_solution()"
MODEL_ANSWER = "Memorised rows flatter a model"

MISTAKE = "accuracy on the training set"
PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABAQAAAAA3bvkkAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="

SET_UP = Cell("code", "import numpy as np", "set-up", 1, role="given")
PROMPT = Cell(
    "markdown", r"Compute $\frac{1}{N}\sum_i [y_i = \hat y_i]$.", "", 2, "accuracy", "given"
)
CODE = Cell("code", "accuracy = ...", "accuracy-answer", 3, "accuracy")
CHECK = Cell("code", 'grader.check("accuracy")', "", 4, "accuracy", "check")
ASK = Cell("markdown", "Why hold rows out?", "", 5, "why", "given")
WRITTEN = Cell("markdown", "_Type your answer._", "why-answer", 6, "why")

ASSIGNMENT = Assignment(
    "homework",
    (
        Question("accuracy", 2, (Case(HIDDEN_NAME, HIDDEN_SOURCE, "", 2, hidden=True),)),
        Question("why", 3, manual=True),
    ),
    handout=(SET_UP, PROMPT, CODE, CHECK, ASK, WRITTEN),
    solution=(replace(CODE, source=SOLUTION), replace(WRITTEN, source=MODEL_ANSWER)),
)


def graded(student, *, right=True, text="To test on new rows.", outputs=(), **fields):
    case = CaseResult(HIDDEN_NAME, "passed", 2, hidden=True)
    if not right:
        message = "0.91 is how well the model fits the rows that it saw."
        case = replace(case, outcome="failed", message=message, mistake=MISTAKE, detail=DETAIL)
    questions = (
        QuestionResult("accuracy", 2 if right else 0, 2, case.message, cases=(case,)),
        QuestionResult("why", None, 3, manual=True),
    )
    cells = (
        CellRun(SET_UP),
        CellRun(PROMPT),
        CellRun(replace(CODE, source="accuracy = model.score(X, y)"), tuple(outputs)),
        CellRun(CHECK),
        CellRun(ASK),
        CellRun(replace(WRITTEN, source=text)),
    )
    return replace(Result(student, "graded", questions, cells=cells), **fields)


def not_graded(student, reason="The file is empty."):
    questions = tuple(QuestionResult(q.name, None, q.points) for q in ASSIGNMENT.questions)
    return Result(student, "not_graded", questions, reason)


def active_content(address):
    """Markup that would change the title or fetch from `address`, were it let through."""
    run = "document.title='ran'"
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9" onload="{run}">'
        f'<script>{run}</script><image href="{address}/in-svg"/></svg>'
    )
    markup = (
        f'</pre></div></textarea></title>"\'><script>{run}</script><img src=x onerror="{run}">'
        f'<img src="{address}/image"><link rel="stylesheet" href="{address}/sheet">'
        f'<iframe src="{address}/frame"></iframe><style>body{{display:none}}</style>'
        f'<meta http-equiv="refresh" content="0;url={address}/refresh"><base href="{address}/">'
        f'<a href="javascript:{run}">link</a><form action="{address}/form" id="mark"></form>'
        f'<p style="background:url({address}/style)" class="badge">styled</p>{svg}'
    )
    markdown = (
        f"![remote]({address}/markdown) [link]({address}/link) <{address}/auto> "
        f"$\\text{{<img src=x onerror={run}>}}$ $\\href{{{address}/tex}}{{x}}$\n\n{markup}"
    )
    outputs = (
        Output("text", markup),
        Output("html", markup),
        Output("markdown", markdown),
        Output("svg", svg),
        Output("svg", base64.b64encode(svg.encode()).decode()),
        Output("png", f'" onerror="{run}'),
    )
    return markup, markdown, outputs

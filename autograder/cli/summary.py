"""What `grade` prints at the end. For any size of class it ends with what to do next."""

import json
from collections.abc import Iterator, Sequence

from rich import box
from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from autograder.gradebook import Gradebook, ScoreChange, Standing
from autograder.grading import GradingSummary, settings_by_source
from autograder.report.copied_work import TABLE, update_similar_pairs
from autograder.report.needs_attention import AttentionGroup, AttentionItem
from autograder.report.summary import ClassSummary, losses_of, summarise
from autograder.report.text import counted, one_line, percent, points

# The class report has whatever these limits leave out.
STUDENTS_SHOWN = 40
ITEMS_SHOWN = 5
NAMES_SHOWN = 3
COLOURS = {"full": "green", "partial": "yellow", "none": "red", "waiting": "blue"}


def print_summary(gradebook: Gradebook, run: GradingSummary | None = None) -> None:
    """Print whose score `run` changed, the class's figures, and what needs a person."""
    # Students' text is printed, so Rich must not interpret anything in a string.
    console = Console(markup=False, emoji=False, highlight=False)
    summary = summarise(gradebook)
    with console.capture() as captured:
        if run:
            console.print(_settings(gradebook), soft_wrap=True)
        if run and run.score_changes:
            console.print(score_changes_text(run.score_changes), soft_wrap=True)
        console.print(Group(*_overview(gradebook.assignment.name, summary, run)))
        # Never wrapped, so that a path can be copied whole.
        console.print(_ending(gradebook, run), soft_wrap=True)
    text = "".join(f"{line.rstrip()}\n" for line in captured.get().splitlines())
    console.file.write(text.encode(console.encoding, "replace").decode(console.encoding))


def _settings(gradebook: Gradebook) -> Text:
    lines = [
        f"  From {one_line(source)}: "
        + ", ".join(f"{key} = {_as_in_toml(value)}" for key, value in values.items())
        for source, values in settings_by_source(gradebook.config).items()
    ]
    if not gradebook.assignment.settings.late:
        lines.append("  There is no due date.")
    return Text.assemble(("Settings in force\n", "bold"), "".join(f"{line}\n" for line in lines))


def _as_in_toml(value: object) -> str:
    return json.dumps(value).removesuffix(".0")


def score_changes_text(score_changes: Sequence[ScoreChange]) -> Text:
    """List every score change, however many, since they are stored nowhere else."""
    lines = [
        f"  {one_line(change.student)}: {_score(change.before)} -> {_score(change.after)}"
        f" ({one_line(change.why, 1000)})\n"
        for change in score_changes
    ]
    return Text.assemble(
        (f"{counted(len(score_changes), 'score')} moved\n", "bold"), "".join(lines)
    )


def _overview(
    name: str, summary: ClassSummary, run: GradingSummary | None
) -> Iterator[RenderableType]:
    if 0 < len(summary.standings) <= STUDENTS_SHOWN:
        yield from (_students(summary.standings), "")
    if len(summary.standings) > 1 and summary.questions:
        yield from (_questions(summary), "")
    counts = f": {len(summary.totals):,} of {counted(len(summary.standings), 'submission')} graded"
    if run and run.unchanged:
        counts += f" ({run.graded:,} run now, {run.unchanged:,} unchanged)"
    yield Text.assemble((one_line(name), "bold"), counts)
    if len(summary.totals) > 1:
        yield (
            f"Median {points(summary.median, 2)}, mean {points(summary.mean, 2)}, "
            f"out of {points(summary.possible)}"
            + (", with some answers still to mark" if summary.provisional else "")
        )
    if summary.attention:
        yield Text("\nNeeds a person", "bold")
        yield _attention_table(summary.attention)


def _table(first: str, figures: Sequence[str], last: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    table.add_column(first, max_width=40, overflow="fold")
    for title in figures:
        table.add_column(title, justify="right", no_wrap=True)
    table.add_column(last, overflow="fold")
    return table


def _students(standings: Sequence[Standing]) -> Table:
    table = _table("Student", ["Score"], "Lost points on")
    for standing in standings:
        if standing.total is None:
            score = Text("not graded", "red")
        else:
            score = Text(f"{points(standing.total)} / {points(standing.possible)}")
        losses = [losses_of(standing, 3)]
        if standing.lateness.penalty and standing.total is not None:
            losses.append(f"lateness (raw score {points(standing.raw_total)})")
        table.add_row(one_line(standing.student), score, one_line(", ".join(filter(None, losses))))
    return table


def _questions(summary: ClassSummary) -> Table:
    counts = [
        (len(students), question, mistake.label)
        for mistake in summary.mistakes
        for question, students in mistake.by_question.items()
    ]
    commonest = {q: f"{one_line(label, 70)} ({n:,})" for n, q, label in sorted(counts) if label}
    table = _table("Question", ["Mean", "Pass"], "Commonest mistake")
    for question in summary.questions:
        table.add_row(
            one_line(question.name),
            f"{points(question.mean, 2)} / {points(question.possible)}",
            percent(question.pass_rate),
            commonest.get(question.name, ""),
        )
    return table


def _attention_table(attention: Sequence[AttentionGroup]) -> Table:
    grid = Table.grid(padding=(0, 0, 0, 2), pad_edge=True)
    grid.add_column(overflow="fold")
    for group in attention:
        grid.add_row(Text(f"{group.title} ({group.count:,})", COLOURS[group.tone]))
        lines = Table.grid(padding=(0, 1, 0, 0))
        lines.add_column(no_wrap=True)
        lines.add_column(overflow="fold")
        for item in group.items[:ITEMS_SHOWN]:
            lines.add_row("-", _item_text(item))
        if rest := group.items[ITEMS_SHOWN:]:
            lines.add_row("-", f"and {len(rest):,} more in the class report")
        grid.add_row(lines)
    return grid


def _item_text(item: AttentionItem) -> str:
    names = ", ".join(one_line(s.student, 60) for s in item.students[:NAMES_SHOWN])
    if rest := item.students[NAMES_SHOWN:]:
        names += f" and {len(rest):,} more"
    return ": ".join(filter(None, (names, one_line(item.text, 300))))


def _ending(gradebook: Gradebook, run: GradingSummary | None) -> Text:
    pairs = update_similar_pairs(gradebook)
    similar = f"Similar work, {counted(len(pairs), 'pair')} to look at: {gradebook.folder / TABLE}"
    lines = [
        *(run.notices if run else ()),
        *([similar] if pairs else ()),
        f"Grades: {gradebook.grades_path}",
        f"Class report: {gradebook.report_path}",
    ]
    return Text("".join(f"\n{one_line(line, 2000)}" for line in lines))


def _score(total: float | None) -> str:
    return "not graded" if total is None else points(total)

"""An audit in words: the table, and each finding with what to do about it."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from textwrap import indent

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from autograder.audit.findings import Audit, Mutant, Trial, Verdict

_HEADINGS: dict[Trial, str] = {
    "handout": "Handout\nearns 0",
    "stubs": "Stubs\nfail",
    "seed": "Seeds\npass",
    "right": "Right\npass",
    "wrong": "Wrong\nfail",
}


def print_audit(audit: Audit, console: Console) -> None:
    console.print(_table(audit))
    findings = [*wrong_verdicts(audit.wrong_verdicts), *survivors(audit), *stale_acceptances(audit)]
    for finding in findings:
        # Unwrapped, so that what is to be pasted can be.
        console.print(Text(f"{finding}\n"), soft_wrap=True)
    console.print(Text(_closing(audit), "green" if audit.clean else "bold red"), soft_wrap=True)


def _table(audit: Audit) -> Table:
    table = Table("Question", title=Text(f"Audit of {audit.assignment}"), box=box.SIMPLE_HEAD)
    table.columns[0].overflow = "fold"
    for heading in (*_HEADINGS.values(), "Mutants\nfail", "\nAccepted"):
        table.add_column(heading, justify="right")
    for question in audit.questions:
        row = [Text(question + " *" * (question in audit.fixed_seed))]
        for trial in _HEADINGS:
            faults = [v.fault for v in audit.verdicts if (v.trial, v.question) == (trial, question)]
            row.append(_share(faults.count(""), len(faults)))
        outcomes = Counter(
            mutant.outcome for mutant in audit.mutants if mutant.question == question
        )
        killed = outcomes["caught"] + outcomes["crashed"]
        row += [
            _share(killed, killed + outcomes["survived"]),
            Text(str(outcomes["accepted"] or "-")),
        ]
        table.add_row(*row)
    if audit.fixed_seed:
        table.caption = "* prescribes its seed, which was left as it is"
    return table


def _share(good: int, total: int) -> Text:
    return Text(f"{good}/{total}", "green" if good == total else "bold red") if total else Text("-")


def wrong_verdicts(verdicts: Iterable[Verdict]) -> Iterator[str]:
    """A finding for each fault, with all the notebooks and questions that have it."""
    seeds: dict[str, list[Verdict]] = defaultdict(list)
    notebooks: dict[tuple[str, str], list[str]] = defaultdict(list)
    for verdict in verdicts:
        if verdict.trial == "seed":
            seeds[verdict.question].append(verdict)
        else:
            notebooks[verdict.question, verdict.fault].append(verdict.name)
    questions: dict[tuple[str, str], list[str]] = defaultdict(list)
    for (question, fault), alike in notebooks.items():
        questions["each of " * (len(alike) > 1) + ", ".join(alike), fault].append(question)
    for (names, fault), alike in questions.items():
        yield f"{', '.join(alike)}: {names} {_hanging_indent(fault)}"
    for question, failed in seeds.items():
        names = ", ".join(verdict.name for verdict in failed)
        yield (
            f"{question}: the solution fails under {names}. It {_hanging_indent(failed[0].fault)}\n"
            "  Judge each student by their own split and model. Or, where a seed is prescribed,\n"
            "  list the question that sets it in `fixed_seed` under [audit] in answers.toml."
        )


def _hanging_indent(text: str) -> str:
    return indent(text.strip(), "    ").lstrip()


def survivors(audit: Audit) -> Iterator[str]:
    """A finding for each kind of mistake that survived in a question."""
    groups: dict[tuple[str, str], list[Mutant]] = defaultdict(list)
    for mutant in audit.survivors:
        groups[mutant.question, mutant.mistake].append(mutant)
    for (question, mistake), alike in groups.items():
        notes = "; ".join(dict.fromkeys(mutant.note for mutant in alike if mutant.note))
        note = f" ({_hanging_indent(notes)})" if notes else ""
        count, it, one = (f"{len(alike)} mutants", "them", "one")
        if len(alike) == 1:
            count, it, one = "a mutant", "it", "it"
        yield (
            f"{question}: {count} survived: {mistake}{note}. Add a test that fails {it}. "
            f"If {one} is as right as the solution, add its lines to {audit.answers_path}:\n\n"
            + "\n\n".join(map(acceptance, alike))
        )


def acceptance(mutant: Mutant) -> str:
    """The TOML that accepts a survivor. Its `change` is the diff."""
    change = f"'''\n{mutant.change}\n'''"
    if "'''" in mutant.change:
        change = json.dumps(mutant.change, ensure_ascii=False)
    question = json.dumps(mutant.question, ensure_ascii=False)
    return f'[[audit.equivalent]]\nquestion = {question}\nchange = {change}\nwhy = ""'


def stale_acceptances(audit: Audit) -> Iterator[str]:
    for stale in audit.stale:
        yield (
            f"{stale.question}: this acceptance matches no survivor any more. Remove it from "
            f"{audit.answers_path}:\n{indent(stale.change.strip(), '    ')}"
        )


def _closing(audit: Audit) -> str:
    count = Counter(mutant.outcome for mutant in audit.mutants)
    accepted = f"{count['accepted']} {'is' if count['accepted'] == 1 else 'are'} accepted"
    mutants = (
        f"Of {len(audit.mutants)} mutants, {count['caught']} failed a test, {count['crashed']} "
        f"crashed, {count['no_effect']} changed no result and {accepted}."
    )
    if audit.modules:
        mutants += f"\nNo mutants were made of {', '.join(audit.modules)}."
    if audit.clean:
        return f"{mutants}\nThe audit is clean."
    return (
        f"{mutants}\nThe audit failed. Wrong verdicts: {len(audit.wrong_verdicts)}. "
        f"Survivors: {len(audit.survivors)}."
    )

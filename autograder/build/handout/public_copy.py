"""The part of an assignment that students may see, from which `autograder check` runs."""

import math
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import msgspec

from autograder.build.bundle.stored import manifest_bytes, stored_assignment
from autograder.build.inputs.imports import with_imports
from autograder.errors import InputError
from autograder.model.assignment import Assignment, Question
from autograder.model.settings import Settings
from autograder.source.module_parts import parts_of

PUBLIC_COPY = "autograder_public.json"


def public_copy(assignment: Assignment, given: Iterable[str], student_seed: int | None) -> bytes:
    """The contents of the `PUBLIC_COPY` file."""
    # Built field by field, so that a new field stays secret until it is added here.
    shown = " ".join(cell.source for cell in assignment.handout)
    handed_out = {part.key for part in parts_of(assignment.starter_files)}
    public = Assignment(
        assignment.name,
        tuple(public_part(question, shown) for question in assignment.questions),
        handout=tuple(replace(cell, attachments=()) for cell in assignment.handout),
        files=dict.fromkeys(given, b""),
        student_files=assignment.student_files,
        starter_files=assignment.starter_files,
        module_answers={
            question: tuple(key for key in keys if key in handed_out)
            for question, keys in assignment.module_answers.items()
        },
        settings=Settings(limits=assignment.settings.limits),
        assignment_name=assignment.assignment_name,
        seed=student_seed,
        seed_variable=None if student_seed is None else assignment.seed_variable,
    )
    return msgspec.json.format(manifest_bytes(public), indent=1) + b"\n"


def public_part(question: Question, shown: str = "") -> Question:
    """The question without hidden tests, or names that no public test nor `shown` mentions."""
    cases = tuple(case for case in question.cases if not case.hidden)
    words = set(re.findall(r"\w+", " ".join([shown, *(case.source for case in cases)])))
    points = question.points if question.manual else math.fsum(case.points for case in cases)
    defines = tuple(name for name in question.defines if name in words)
    return replace(question, cases=cases, points=round(points, 9), defines=defines)


def read_handout(folder: Path | str) -> Assignment:
    """The public tests and given files of the handout that was unpacked in `folder`."""
    folder = Path(folder)
    try:
        listed = stored_assignment(folder / PUBLIC_COPY, (folder / PUBLIC_COPY).read_bytes())
        files = {name: (folder / name).read_bytes() for name in listed.files}
    except OSError as error:
        raise InputError(
            f"{error.filename}: {error.strerror}. Keep your notebook in the folder where you "
            "unpacked handout.zip, with all of its files."
        ) from error
    return with_imports(replace(listed, files=files))

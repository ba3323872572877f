"""What a build writes, and what it leaves alone."""

import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import nbformat
import pytest
from click.testing import CliRunner
from source_kit import (
    FUNCTION_TESTS,
    answered,
    code,
    files_in,
    markdown,
    question,
    saved_output,
    write_source,
)

from autograder.build import (
    build_assignment,
    build_course,
    compile_assignment,
    course_sources,
    load_assignment,
    read_bundle,
    read_handout,
)
from autograder.build.compiler import compile_source, engine_for
from autograder.build.course import buildable_sources
from autograder.cli import main
from autograder.errors import BuildError, InputError

ROOT = Path(__file__).parents[2]


def homework(output="4"):
    tests = [code("square(2)", outputs=saved_output(output)), "# HIDDEN\nsquare(1234)"]
    return [
        code("import math", id="setup", metadata={"execution": {"at": output}}),
        *question(tests=tests, settings="points: 2"),
        *question("why", markdown("Because it grows."), [], "manual: true\npoints: 3"),
    ]


@pytest.fixture(scope="module")
def built(tmp_path_factory, engine):
    folder = tmp_path_factory.mktemp("built")
    files = {"data/a.csv": "1", "data/__pycache__/a.pyc": "", "key.csv": "2"}
    config = (
        "files: [data]\nautograder_files: [key.csv]\nrequirements: [tqdm>=4, 'x @ https://u:p@h/x']"
    )
    source = write_source(folder, homework(), config, files=files, widgets={"state": "x * x"})
    return build_assignment(source, folder / "out", engine=engine)


def test_students_get_a_valid_notebook_with_no_secret_anywhere(built):
    files = files_in(built.student)
    assert set(files) == {
        "hw.ipynb",
        "README.md",
        "data/a.csv",
        "requirements.txt",
        "autograder_handout.py",
        "autograder_public.json",
    }
    nbformat.validate(json.loads(files["hw.ipynb"]))
    for secret in (b"x * x", b"1234", b"1522756", b"it grows", b"key.csv", b"u:p@"):
        assert not any(secret in data for data in files.values())
    assert files["requirements.txt"] == b"jupyterlab\notter-grader~=7.0.0\ntqdm>=4\n"
    with zipfile.ZipFile(built.handout) as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == files


def test_the_assignment_describes_both_notebooks(built):
    assignment = built.assignment
    q1, why = assignment.questions
    assert (q1.points, q1.defines, why.points, why.manual) == (2, ("square",), 3, True)
    assert [case.source for case in q1.cases] == [
        ">>> square(2)\n4\n",
        ">>> square(1234)\n1522756\n",
    ]
    handout = {cell.id: cell for cell in assignment.handout}
    assert (handout["setup"].role, handout["otter-init"].role) == ("given", "check")
    assert (handout["q1-answer"].role, handout["q1-check"].tests_after) == ("answer", ("q1",))
    assert (handout["why-answer"].question, handout["why-answer"].kind) == ("why", "markdown")
    answers = [(c.number, c.source) for c in assignment.solution if c.role == "answer"]
    assert answers[1] == (15, "Because it grows.")


def test_the_bundle_holds_the_assignment_and_runs_on_gradescope(built, tmp_path):
    assert read_bundle(built.bundle) == built.assignment
    with zipfile.ZipFile(built.bundle) as archive:
        for script in ("setup.sh", "run_autograder"):
            assert archive.getinfo(script).external_attr >> 16 & 0o111
        archive.extractall(tmp_path)
    assert read_bundle(tmp_path) == built.assignment


def test_a_bundle_loads_without_heavy_imports(built):
    script = (
        "import sys, autograder.build as b; b.load_assignment(sys.argv[1]); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script, built.bundle], text=True)
    assert not {"otter", "nbformat", "numpy", "pandas", "IPython"} & set(loaded.split())


@pytest.mark.parametrize(
    ("members", "says"),
    [
        ({"assignment.json": '{"format": 99}'}, "format 99"),
        ({"assignment.json": '{"format": 1}'}, "damaged"),
        ({"hw.ipynb": "{}"}, "handout"),
        ({"otter_config.json": "{}", "files/../../x": ""}, "outside"),
    ],
)
def test_an_unusable_bundle_is_refused(members, says, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    with pytest.raises(InputError, match=says):
        load_assignment(tmp_path / "a.zip")


def test_the_handout_carries_its_public_tests(built, scores):
    public = read_handout(built.student)
    assert (public.solution, public.test_files, public.files) == ((), {}, {"data/a.csv": b"1"})
    work = answered(built.student / "hw.ipynb", q1="square = lambda x: 4")
    assert scores(public, work)["q1"] == 1
    assert scores(built.assignment, answered(built.student / "hw.ipynb"))["q1"] == 0


def test_the_same_source_gives_the_same_bytes_whatever_its_saved_outputs(tmp_path, engine):
    outputs = []
    for saved in ("4", "stale"):
        source = write_source(tmp_path / saved, homework(saved))
        built = build_assignment(source, tmp_path / saved / "out", engine=engine)
        outputs.append(
            (files_in(built.student), built.handout.read_bytes(), built.bundle.read_bytes())
        )
    assert outputs[0] == outputs[1]


def test_a_cell_added_later_changes_no_other_id(tmp_path, engine):
    before, after = (
        {cell.id: cell.source for cell in compile_assignment(source, engine).handout}
        for source in (
            write_source(tmp_path / "a", homework()),
            write_source(tmp_path / "b", [markdown("New."), *homework()]),
        )
    )
    assert before.items() < after.items()


def test_a_failed_build_leaves_the_earlier_output(tmp_path, engine):
    build_assignment(write_source(tmp_path), tmp_path / "out", engine=engine)
    earlier = files_in(tmp_path / "out")
    with pytest.raises(BuildError):
        broken = write_source(tmp_path, question(tests=["cube(2)"]))
        build_assignment(broken, tmp_path / "out", engine=engine)
    assert files_in(tmp_path / "out") == earlier


def test_a_rebuild_removes_only_what_it_wrote(tmp_path, engine):
    files = {"old/a.csv": "1", "edited.csv": "1"}
    source = write_source(tmp_path, config="files: [old, edited.csv]", files=files)
    student = build_assignment(source, tmp_path / "out", engine=engine).student
    (student / "edited.csv").write_text("2")
    (student / "mine.txt").write_text("mine")
    built = build_assignment(write_source(tmp_path), tmp_path / "out", engine=engine)
    assert not (student / "old").exists()
    assert {"edited.csv", "mine.txt"} < files_in(student).keys()
    assert len([note for note in built.notes if "not from this build" in note]) == 2


def test_output_never_replaces_the_source(tmp_path, engine):
    source = write_source(tmp_path / "student")
    text = source.read_text()
    with pytest.raises(BuildError, match="overwrite"):
        build_assignment(source, tmp_path, engine=engine)
    assert source.read_text() == text


def test_private_files_go_to_no_more_code_than_needs_them(tmp_path, engine):
    tests = [
        "# HIDDEN\ndef test_live(square):\n    import gc\n    assert open('live.txt').read()",
        "# HIDDEN\ndef test_sealed(square):\n    import ours\n    ours.check(square)",
    ]
    files = dict.fromkeys(["live.txt", "held_out.txt", "cells.txt", "spare.txt"], "1")
    files["ours.py"] = (
        "from autograder import checks\ndef check(f):\n    open('held_out.txt').close()"
    )
    cells = [code("open('cells.txt').close()"), *question(tests=tests)]
    config = f"{FUNCTION_TESTS}\nautograder_files: {list(files)}"
    assignment = compile_assignment(write_source(tmp_path, cells, config, files=files), engine)
    assert [case.sealed for case in assignment.questions[0].cases] == [False, True]
    assert set(assignment.files) == {"cells.txt"}
    assert set(assignment.test_files) == {"live.txt", "spare.txt"}
    assert set(assignment.sealed_files) == {"held_out.txt", "ours.py"}
    assert assignment.imports == ("autograder.checks", "gc")


def test_otters_settings_carry_over(tmp_path, engine):
    files = {
        "course.yml": "name: lab\ngenerate: {points_possible: 10, show_hidden: true}",
        "mine.py": "K = 3",
        "settings.toml": "[limits]\ncell_seconds = 7",
    }
    config = (
        "config_file: course.yml\nstudent_files: [mine.py]\ntests: {files: true}\n"
        "seed: {variable: rng, autograder_value: 8642, student_value: 1}"
    )
    cells = [
        code("rng = 8642"),
        *question(solution="import mine\nk = mine.K + rng # SOLUTION", tests=["# HIDDEN\nk"]),
    ]
    built = build_assignment(
        write_source(tmp_path, cells, config, files=files), tmp_path / "o", engine=engine
    )
    got = built.assignment
    assert (got.assignment_name, got.points_possible, got.show_hidden) == ("lab", 10, True)
    assert (got.seed, got.seed_variable, got.settings.limits.cell_seconds) == (8642, "rng", 7)
    assert (got.student_files, got.files) == (("mine.py",), {})
    handout = files_in(built.student)
    assert "tests/q1.py" in handout and "mine.py" not in handout
    assert not any(b"8642" in data for data in handout.values())


def test_a_pdf_is_made_or_one_line_says_why_not(tmp_path, engine):
    source = write_source(tmp_path, config="template_pdf: true")
    built = build_assignment(source, tmp_path / "out", engine=engine)
    made = [path.read_bytes()[:4] for path in built.pdfs]
    said = [note for note in built.notes if "template_pdf" in note and "\n" not in note]
    assert (made, len(said)) in (([b"%PDF"], 0), ([], 1))


def no_engine(*arguments, **options):
    pytest.fail("the source was compiled again")


def test_a_course_is_built_by_name_and_again_only_when_stale(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = tmp_path / "solutions" / "hw"
    write_source(folder, config="files: [data]", files={"data/a.csv": "1"})
    write_source(tmp_path / "solutions" / "bad", [code("x = 1 # SOLUTION")], name="bad")
    write_source(tmp_path / "solutions" / "cut", name="cut").write_text('{"cells": [')
    result = CliRunner().invoke(main, ["build"])
    assert "cut.ipynb is not a notebook" in result.output
    assert result.exit_code == 1
    assert "Built hw." in result.output and "bad.ipynb was not built" in result.output
    assert (tmp_path / "assignments" / "hw" / "hw.ipynb").exists()

    with monkeypatch.context() as without_engine:
        without_engine.setattr("autograder.engine.Engine.__init__", no_engine)
        assert load_assignment("hw") == load_assignment(folder / "hw.ipynb")
    (folder / "data" / "b.csv").write_text("2")
    assert set(load_assignment("hw").files) == {"data/a.csv", "data/b.csv"}
    with pytest.raises(InputError, match="bad, cut, hw"):
        load_assignment("hw2")


def test_a_source_notebook_is_compiled_once(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / "cache")
    source = write_source(tmp_path / "anywhere")
    first = load_assignment(source)
    assert list(files_in(source.parent)) == ["hw.ipynb"]
    monkeypatch.setattr("autograder.engine.Engine.__init__", no_engine)
    assert load_assignment(source) == first


def test_the_committed_assignments_are_current():
    sources = course_sources(ROOT)
    assert {path.name for path in (ROOT / "assignments").glob("*/")} == {s.stem for s in sources}
    sources = buildable_sources(ROOT)
    with engine_for(sources) as engine:
        for source in sources:
            wanted = compile_source(source, engine).handout
            committed = files_in(ROOT / "assignments" / source.stem)
            for files in (wanted, committed):  # The versions are those of whoever built it.
                files["requirements.txt"] = re.sub(rb"==.*", b"", files["requirements.txt"])
            stale = [name for name in wanted if committed.get(name) != wanted[name]]
            assert not stale, f"Run `autograder build`: {source.stem} has changed."
            # Jupyter and Python leave files of their own where a notebook was opened.
            extra = {name for name in committed if name[0] not in "._"} - wanted.keys()
            assert not extra


def test_without_torch_a_course_is_built_but_for_what_needs_it(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("autograder.build.course.find_spec", lambda name: None)
    write_source(tmp_path / "solutions" / "nets", [code("from torch import nn")], name="nets")
    with pytest.raises(BuildError, match="Nothing was built: every assignment needs PyTorch"):
        build_course(tmp_path)
    write_source(tmp_path / "solutions" / "hw")
    assert [built.assignment.name for built in build_course(tmp_path)] == ["hw"]
    assert "Left out nets: it needs PyTorch" in caplog.text

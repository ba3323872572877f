"""What we rely on in Otter that it does not promise. Widen the pin only to versions that pass."""

import ast
import inspect
import tomllib
from importlib import import_module
from importlib.metadata import version

import nbformat
import otter
import pytest
from audit_kit import ROOT
from otter.assign import Assignment
from otter.assign.blocks import BlockType
from otter.assign.solutions import remove_ignored_lines, replace_solutions
from otter.assign.tests_manager import AssignmentTestsManager
from otter.export import export_notebook
from otter.test_files import test_case as case_decorator
from otter.test_files.exception_test import ExceptionTestFile
from packaging.requirements import Requirement
from source_kit import code, markdown, question, raw, with_config, write_source

from autograder.build.inputs.source_notebook import read_notebook
from autograder.build.otter import bundle, generated
from autograder.build.otter.transform import split_source
from autograder.errors import BuildError
from autograder.intake.reading.notebooks import PASSED

FOLDER = ROOT / "autograder" / "build" / "otter"
IMPORTED = sorted(
    (node.module, alias.name)
    for path in FOLDER.glob("*.py")
    for node in ast.walk(ast.parse(path.read_bytes()))
    if isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] == "otter"
    for alias in node.names
)
TEST_FILE = """
from otter.test_files import test_case
name = "q1"
@test_case()
def test_it(x):
    assert x == 1
"""


def parameters(function):
    return list(inspect.signature(function).parameters)


def draft_of(folder, cells, config=""):
    path = write_source(folder, cells, config)
    return split_source(path, read_notebook(path))


def test_the_package_and_the_handouts_ask_for_the_versions_tested_here():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert generated.REQUIREMENT in project["dependencies"]
    allowed = Requirement(generated.REQUIREMENT).specifier
    major, minor = map(int, version("otter-grader").split(".")[:2])
    assert version("otter-grader") in allowed
    assert f"{major}.{minor + 1}" not in allowed


@pytest.mark.parametrize(("module", "name"), IMPORTED)
def test_each_name_that_we_import_exists(module, name):
    assert hasattr(import_module(module), name)


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (AssignmentTestsManager.add_question, ["self", "question"]),
        (AssignmentTestsManager.read_test, ["self", "cell", "question"]),
        (AssignmentTestsManager.determine_question_point_value, ["self", "question"]),
        (ExceptionTestFile._generate_error_message, ["self", "excp", "context"]),
        (ExceptionTestFile._repr_html_, ["self"]),
        (case_decorator, list(bundle._CASE_SETTINGS)),
    ],
)
def test_what_we_override_or_imitate_has_these_parameters(function, expected):
    assert parameters(function) == expected


def test_the_exporter_takes_our_options():
    assert "exporter_type" in parameters(export_notebook)
    assert {"filtering", "pagebreaks"} <= set(
        otter.export.exporters.PDFViaHTMLExporter.default_options
    )


def test_the_blocks_and_settings_are_those_that_we_know():
    assert {block.value for block in BlockType} == {"question", "prompt", "solution", "tests"}
    assert Assignment().tests.ok_format is True


def test_unpaired_markers_raise_assertion_errors():
    with pytest.raises(AssertionError):
        replace_solutions(["# END SOLUTION"], "python")
    with pytest.raises(AssertionError, match="IGNORE"):
        remove_ignored_lines(["# BEGIN IGNORE"])


def test_a_format_error_ends_with_the_cells_position(tmp_path):
    with pytest.raises(BuildError, match="cell 2: "):
        draft_of(tmp_path, [markdown("Text."), raw("# END TESTS")])


def test_the_transformer_gives_us_the_tests_and_a_sanitised_notebook(tmp_path):
    hidden = with_config("hidden: true\npoints: 2\nfailure_message: No.", "square(3)")
    draft = draft_of(tmp_path, question(tests=["square(2)", hidden]))
    cases = [(c.source, c.hidden, c.points, c.failure_message) for c in draft.questions[0].cases]
    assert cases == [(">>> square(2)\n", False, 0, ""), (">>> square(3)\n", True, 2, "No.")]
    assert "x * x" in str(draft.solved)
    assert "x * x" not in str(draft.student)


def test_we_know_every_cell_that_otter_adds(tmp_path):
    cells = [code("x = 1"), *question("why", markdown("Because."), [], "manual: true")]
    draft = draft_of(tmp_path, cells, "runs_on: colab\ncheck_all_cell: true")
    added = [cell for cell in draft.student["cells"] if draft.origin(cell) is None]
    sources = {generated.generated_id(c.source): c.source for c in added if c.cell_type == "code"}
    assert list(sources) == ["otter-install", "otter-init", "otter-check-all", "otter-export"]
    for name in ("otter-install", "otter-init"):
        assert generated.our_version(sources[name], "hw.ipynb", draft.config) != sources[name]
    assert sum(map(generated.is_place_for_an_answer, added)) == 1


def test_a_students_grader_reads_embedded_tests_from_the_file_in_its_notebook_attribute(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    empty = nbformat.v4.new_notebook(metadata={"otter": {}})
    nbformat.write(
        nbformat.from_dict(generated.with_embedded_tests(empty, {"q1": TEST_FILE})), "renamed.ipynb"
    )
    found = property(lambda grader: "renamed.ipynb", lambda grader, name: None)
    monkeypatch.setattr(otter.Notebook, "_notebook", found, raising=False)
    grader = otter.Notebook("first.ipynb")
    assert PASSED.findall(repr(grader.check("q1", {"x": 1}))) == ["q1"]


def test_a_failure_has_the_test_as_its_third_frame_and_its_text_after_one_line(monkeypatch):
    def third_frame(test, error, context=0):
        return error.__traceback__.tb_next.tb_next.tb_frame.f_code.co_name

    monkeypatch.setattr(ExceptionTestFile, "_generate_error_message", third_frame)
    test = ExceptionTestFile.from_string(TEST_FILE)
    test.run({"x": 2})
    assert (test.source, test.passed_all) == (TEST_FILE, False)
    assert test.test_case_results[0].message.partition("\n")[2] == "test_it"

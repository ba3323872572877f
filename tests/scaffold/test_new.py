import json

import pytest
from audit_kit import doc_examples, run

from autograder.errors import InputError
from autograder.model.settings import read_settings
from autograder.scaffold import new_assignment


def test_a_new_assignment_builds_and_audits_clean_in_an_empty_folder(tmp_path, monkeypatch):
    # A name that YAML would take for a number.
    assert run(tmp_path, "autograder", "new", "01").returncode == 0
    built = run(tmp_path, "autograder", "build")
    assert built.returncode == 0, built.stderr
    assert [path.name for path in (tmp_path / "assignments" / "01").glob("*.toml")] == []

    monkeypatch.chdir(tmp_path)
    (example,) = doc_examples("python")
    namespace = {}
    exec(example.replace("supervised-learning", "01"), namespace)
    audit = namespace["audit"]
    assert audit.assignment == "01"
    assert {mutant.question for mutant in audit.mutants} == {"split", "tree", "errors"}


def test_the_settings_are_valid_once_uncommented(tmp_path):
    path = new_assignment("hw", tmp_path).with_name("settings.toml")
    heading, body = path.read_text().split("\n", 1)
    path.write_text(heading + body.replace("\n# ", "\n"))
    assert read_settings(path).late.penalty_per_day == 10


def test_the_name_becomes_the_title(tmp_path):
    cells = json.loads(new_assignment("decision-trees", tmp_path).read_bytes())["cells"]
    assert cells[1]["source"][0] == "# Decision trees\n"


def test_nothing_is_overwritten_but_data_may_be_there_first(tmp_path):
    folder = tmp_path / "solutions" / "hw"
    folder.mkdir(parents=True)
    (folder / "data.csv").write_text("x")
    source = new_assignment("hw", tmp_path)
    source.write_text("mine")
    with pytest.raises(InputError, match="exists already"):
        new_assignment("hw", tmp_path)
    assert source.read_text() == "mine"
    assert (folder / "data.csv").read_text() == "x"


@pytest.mark.parametrize("name", ["", "../up", "a/b", "two words", ".hidden", "hw.ipynb", "a" * 65])
def test_a_name_that_is_no_plain_folder_name_is_refused(tmp_path, name):
    with pytest.raises(InputError, match="letters, digits"):
        new_assignment(name, tmp_path)
    assert not list(tmp_path.iterdir())

"""A build never overwrites a file that is the user's own."""

import shutil
import zipfile

import pytest
from source_kit import files_in, question, write_source

from autograder.build import build_assignment
from autograder.errors import BuildError

CUBE = question(solution="def cube(x):\n    return x**3 # SOLUTION", tests=["cube(2) == 8"])


@pytest.mark.parametrize(
    "name", ["student/hw.ipynb", "student/README.md", "handout.zip", "autograder.zip"]
)
def test_a_file_that_no_build_wrote_stops_the_build(tmp_path, engine, name):
    mine = tmp_path / "out" / name
    mine.parent.mkdir(parents=True)
    with zipfile.ZipFile(mine, "w") as archive:
        archive.writestr("otter_config.json", "{}")
    before = files_in(tmp_path / "out")
    with pytest.raises(BuildError, match=f"would overwrite .*{name}"):
        build_assignment(write_source(tmp_path), tmp_path / "out", engine=engine)
    assert files_in(tmp_path / "out") == before


def test_so_does_one_that_was_edited_since_the_last_build(tmp_path, engine):
    built = build_assignment(write_source(tmp_path), tmp_path / "out", engine=engine)
    (built.student / "README.md").write_text("My own words.")
    source = write_source(tmp_path, CUBE)
    with pytest.raises(BuildError, match=r"would overwrite \S*README.md, which"):
        build_assignment(source, tmp_path / "out", engine=engine)
    (built.student / "README.md").unlink()
    build_assignment(source, tmp_path / "out", engine=engine)
    assert "cube" in (built.student / "hw.ipynb").read_text()


def test_a_courses_handout_is_rebuilt_but_a_folder_of_the_users_is_not(tmp_path, engine):
    source = write_source(tmp_path / "solutions/hw")
    mine = write_source(tmp_path / "assignments/hw", CUBE)
    with pytest.raises(BuildError, match="would overwrite"):
        build_assignment(source, engine=engine)
    mine.unlink()
    build_assignment(source, engine=engine)
    shutil.rmtree(tmp_path / "dist")
    build_assignment(write_source(source.parent, CUBE), engine=engine)
    assert "cube" in mine.read_text()


def test_an_edit_to_a_courses_handout_is_never_lost(tmp_path, engine):
    source = write_source(tmp_path / "solutions/hw")
    readme = build_assignment(source, engine=engine).student / "README.md"
    readme.write_text("My own words.")
    with pytest.raises(BuildError, match=r"would overwrite \S*README.md, which"):
        build_assignment(source, engine=engine)
    assert readme.read_text() == "My own words."

    shutil.rmtree(tmp_path / "dist")
    build_assignment(source, engine=engine)
    assert files_in(tmp_path / "dist/hw/replaced-1") == {"README.md": b"My own words."}

import json
import subprocess
import sys
import zipfile
from dataclasses import replace

import pytest
from handed_in import (
    ANSWERS,
    ASSIGNMENT,
    HANDOUT,
    RIGHT,
    blank,
    cell,
    notebook,
    passing,
    read,
    solved,
    zipped,
)
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.errors import InputError
from autograder.intake import read_folder, read_with_helpers, read_zip
from autograder.intake.reading.archives import LIMIT_FILES, LIMIT_MB

ALL = set(RIGHT)
WORK = notebook(solved())
DRAFT = notebook([c for c in solved() if c["id"] != "scaled-answer"])
RIVAL = WORK.replace(b"sum(values)", b"len(values)")
SCRIPT = "\n".join(ANSWERS.values()).encode()
OTHER = [
    cell("## Trees\n\n" + f"Grow tree number {number} on the table. " * 5, "markdown")
    for number in range(3)
]


def version_3():
    cells = [
        {"cell_type": "code", "input": c["source"], "outputs": [], "language": "python"}
        if c["cell_type"] == "code"
        else cell(c["source"], "markdown")
        for c in solved()
    ]
    sheets = [{"cells": cells, "metadata": {}}]
    return json.dumps({"metadata": {}, "nbformat": 3, "nbformat_minor": 0, "worksheets": sheets})


def claiming_size(data, size):
    at = data.rindex(b"PK\1\2") + 24
    return data[:at] + size.to_bytes(4, "little") + data[at + 4 :]


READABLE = {
    "renamed": {"Copy of my work (2).IPYNB": WORK},
    "suffix added by a browser": {"lists.ipynb.txt": WORK},
    "notebook named .py": {"lists.py": WORK},
    "script named .ipynb": {"lists.ipynb": b"import os\n" + SCRIPT},
    "byte-order mark": {"a.ipynb": b"\xef\xbb\xbf" + WORK},
    "UTF-16": {"a.ipynb": WORK.decode().encode("utf-16")},
    "Windows line ends": {"a.ipynb": WORK.replace(b"\\n", b"\\r\\n").replace(b"\n", b"\r\n")},
    "old format": {"a.ipynb": version_3().encode()},
    "another kernel": {"a.ipynb": notebook(solved(), kernelspec={"name": "conda-env-ml-py"})},
    "no metadata": {"a.ipynb": json.dumps({"cells": solved()}).encode()},
    "odd metadata": {"a.ipynb": notebook([c | {"metadata": None} for c in solved()], otter=3)},
    "last week's metadata": {"a.ipynb": notebook(solved(), otter={"assignment_name": "trees"})},
    "zip from a Mac": {
        "a.zip": zipped(
            {
                "hw/": b"",
                "hw/a.ipynb": WORK,
                "hw/.ipynb_checkpoints/a-checkpoint.ipynb": RIVAL,
                "__MACOSX/hw/._a.ipynb": b"\0\5",
            }
        )
    },
    "zip from Windows": {"a.ZIP": zipped({"hw\\a.ipynb": WORK})},
    "zip named .ipynb": {"a.ipynb": zipped({"a.ipynb": WORK})},
    "zip in a zip": {"a.zip": zipped({"b.zip": zipped({"a.ipynb": WORK})})},
    "Otter's export": {
        "a.zip": zipped(
            {"a.ipynb": WORK, "a.pdf": b"%PDF", ".OTTER_LOG": b"", "__zip_filename__": b""}
        )
    },
    "with an earlier export": {"a.ipynb": WORK, "a.zip": zipped({"a.ipynb": RIVAL})},
    "with the blank handout": {"lists.ipynb": notebook(blank()), "mine.ipynb": WORK},
    "with a draft": {"a.ipynb": DRAFT, "b.ipynb": WORK},
    "with a copy": {"a.ipynb": WORK, "b.ipynb": WORK},
    "with a scratch notebook": {"Untitled.ipynb": notebook([cell("result = 1")]), "b.ipynb": WORK},
    "with an empty notebook": {"Untitled.ipynb": b"", "b.ipynb": WORK},
    "with another assignment": {"a.ipynb": notebook(OTHER), "b.ipynb": WORK},
    "with its script": {"a.py": b"result = 0", "a.ipynb": WORK},
    "script with a helper": {"a.py": b"# x\nif 0:\n import b\n" + SCRIPT, "b.py": b"result = 0"},
    "script with the blank handout": {"lists.ipynb": notebook(blank()), "a.py": SCRIPT},
}


@pytest.mark.parametrize("kind", READABLE)
def test_the_work_is_found(kind):
    assert passing(read(READABLE[kind])) == ALL


CONFLICT = b"<<<<<<< HEAD\nresult = 1\n=======\nresult = 2\n>>>>>>> main\n"
UNREADABLE = {
    "no files": {},
    "only a.pdf": {"a.pdf": b"%PDF"},
    "a.ipynb is empty. ": {"a.ipynb": b" \n"},
    "a.py is empty": {"a.py": b""},
    "no cell with anything": {"a.ipynb": notebook([cell("")])},
    "is cut short": {"a.ipynb": WORK[: len(WORK) // 2]},
    "b.ipynb is cut short": {"a.ipynb": notebook(blank()), "b.ipynb": WORK[:-99]},
    "c.ipynb is cut short": {"c.ipynb": WORK[:99], "helper.py": b"result = 1"},
    "a.ipynb has git conflict": {"a.ipynb": WORK.replace(b"\n", b"\n" + CONFLICT, 1)},
    "Cell 1 of a.ipynb has git": {"a.ipynb": notebook([cell(CONFLICT.decode())])},
    "a.py has git conflict": {"a.py": CONFLICT},
    "a.ipynb is a web page": {"a.ipynb": b"\n<!DOCTYPE html><html>Sign in</html>"},
    "is a PDF": {"a.ipynb": b"%PDF-1.7\xff\xfe"},
    "damaged cell": {"a.ipynb": notebook([{"cell_type": "code", "source": 3}])},
    "old format": {"a.ipynb": b'{"nbformat": 3, "worksheets": [3]}'},
    "not a notebook": {"a.ipynb": b"[" * 100_000},
    "not UTF-8": {"a.py": SCRIPT.decode().encode("utf-16")},
    "another assignment, 'trees'": {
        "a.ipynb": notebook([*OTHER, cell("result = 1")], otter={"assignment_name": "trees"})
    },
    "doesn't have (depth)": {"a.ipynb": notebook([cell("result = 1\ngrader.check('depth')")])},
    "none of the names": {"a.ipynb": notebook([cell("tree = 1")])},
    "few of the names": {"a.ipynb": notebook([*OTHER, cell("scaled = 1")])},
    "(a.ipynb, b.ipynb)": {"a.ipynb": WORK, "b.ipynb": RIVAL},
    "(a.zip/a.ipynb, b.zip/a.ipynb)": {
        "a.zip": zipped({"a.ipynb": WORK}),
        "b.zip": zipped({"a.ipynb": RIVAL}),
    },
    "a.zip is damaged": {"a.zip": zipped({"a.ipynb": WORK})[:-30]},
    "'../b.py', which points outside": {"a.zip": zipped({"a.ipynb": WORK, "../b.py": b""})},
    "'/b.py', which points outside": {"a.zip": zipped({"a.ipynb": WORK, "/b.py": b""})},
    "which points outside": {"a.zip": zipped({"a.ipynb": WORK, "C:\\b.py": b""})},
    f"limit is {LIMIT_MB} MB": {"a.zip": claiming_size(zipped({"a.ipynb": WORK}), 2**31)},
    "Bad CRC": {"a.zip": claiming_size(zipped({"a.ipynb": WORK}), 10)},
    "unusual compression": {"a.zip": zipped({"a.ipynb": WORK}, zipfile.ZIP_BZIP2)},
}


@pytest.mark.parametrize("reason", UNREADABLE)
def test_what_cannot_be_read_says_why(reason):
    submission = read(UNREADABLE[reason])
    assert reason in submission.unreadable
    assert submission.cells == ()


def test_a_zip_of_too_many_files_is_refused():
    data = zipped(dict.fromkeys(map(str, range(LIMIT_FILES + 1)), b""), zipfile.ZIP_STORED)
    with pytest.raises(InputError, match="the limit is 10,000"):
        read_zip("a.zip", data)


def test_bare_headings_do_not_make_another_assignment_ours():
    headings = [replace(c, id="", source=c.source[:13]) for c in HANDOUT if "-prompt" in c.id]
    assignment = replace(ASSIGNMENT, handout=(*headings, *HANDOUT))
    other = [*(cell(heading.source, "markdown") for heading in headings), *OTHER, cell("x = 1")]
    assert "another assignment" in read(other, assignment).unreadable


def test_pasted_data_is_not_parsed_and_too_many_cells_are_refused():
    pasted = cell("table = [" + "1,\n" * 200_000 + "]\nresult = 12")
    assert [c.question for c in read([pasted]).cells if c.number] == ["total"]
    assert "more than 5,000 cells" in read([cell("x")] * 5001).unreadable


def test_with_otters_zip_only_a_different_name_is_another_assignment():
    assignment = replace(ASSIGNMENT, handout=())
    assert passing(read({"a.ipynb": WORK}, assignment)) == ALL
    other = notebook(solved(), otter={"assignment_name": "trees"})
    assert "another assignment" in read({"a.ipynb": other}, assignment).unreadable


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.sampled_from(sorted(READABLE)), st.data())
def test_damage_never_raises(kind, data):
    files = dict(READABLE[kind])
    name = data.draw(st.sampled_from(sorted(files)))
    at = data.draw(st.integers(0, len(files[name])))
    patch = data.draw(st.binary(max_size=3) | st.sampled_from([b"\\ud800", b"\\u0000", b"null"]))
    files[name] = files[name][:at] + patch + files[name][at + data.draw(st.integers(0, 3)) :]
    submission = read(files)
    assert bool(submission.cells) != bool(submission.unreadable)
    repr(submission).encode()


def test_files_lie_where_they_did_beside_the_notebook():
    folder = {"hw/a.ipynb": WORK, "hw/mine.py": b"1", "hw/own/x.csv": b"2", "top.py": b"3"}
    data = zipped({"extra.csv": b"4"})
    submission = read({"a.zip": zipped(folder), "data.zip": data})
    assert submission.files == {
        "mine.py": b"1",
        "own/x.csv": b"2",
        "top.py": b"3",
        "extra.csv": b"4",
        "data.zip": data,
    }


@pytest.mark.parametrize(
    "path",
    [
        *("random.py", "json/__init__.py", "numpy.py", "otter.py", "autograder/checks.py"),
        *("tests/total.py", "drawing/__init__.py", "drawing.pyc", "data", "drawing.py/x.csv"),
        *("oracle.py", "x" * 300),
    ],
)
def test_no_file_can_stand_in_for_ours(path):
    assignment = replace(ASSIGNMENT, imports=("numpy",), test_files={"oracle.py": b""})
    files = {"a.ipynb": WORK, path: b"x = 1", "data/own.py": b"", "code/own.py": b""}
    assert read(files, assignment).files.keys() == {"data/own.py", "code/own.py"}


def test_notes_say_which_files_were_not_used():
    files = {"drawing.py": b"COLOUR = 'blue'", "data/values.csv": b"value\r\n3", "random.py": b""}
    assert read({"a.ipynb": WORK, **files}).notes == (
        "Your copy of drawing.py differs from the assignment's, which was used instead.",
        "random.py was left out, because a library has that name. Rename it.",
    )


def test_a_file_that_the_assignment_asks_for_is_found_under_a_copys_name():
    assignment = replace(ASSIGNMENT, student_files=("model.py", "report.csv"))
    submission = read({"a.ipynb": WORK, "Model (1).py": b"x = 1"}, assignment)
    assert submission.files == {"model.py": b"x = 1"}
    assert "report.csv, which was not handed in" in submission.notes[-1]


def test_a_folder_is_read_without_its_links(tmp_path):
    (tmp_path / "classmate.ipynb").write_bytes(WORK)
    (folder := tmp_path / "mine" / "hw").mkdir(parents=True)
    (folder / "a.py").write_bytes(b"1")
    (folder / "link.ipynb").symlink_to(tmp_path / "classmate.ipynb")
    (folder / "up").symlink_to(tmp_path)
    assert read_folder(tmp_path / "mine") == {"hw/a.py": b"1"}


def test_helpers_are_found_by_their_imports(tmp_path):
    files = {
        "a.ipynb": notebook([cell("x = 1\nfrom first import f")]),
        "first.py": b"import second.part",
        "second/part.py": b"import first",
        "unused.py": b"",
    }
    (tmp_path / "second").mkdir()
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    assert read_with_helpers(tmp_path / "a.ipynb").keys() == files.keys() - {"unused.py"}


def test_reading_a_notebook_imports_nothing_heavy(request):
    program = (
        "import sys, handed_in; assert handed_in.read(handed_in.solved()).cells;"
        "print({'nbformat', 'IPython', 'numpy', 'otter'} & sys.modules.keys())"
    )
    support = request.config.rootpath / "tests" / "support"
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=support, capture_output=True, text=True
    )
    assert done.stdout == "set()\n"

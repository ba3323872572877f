import pytest
from downloads import saved, submissions
from handed_in import ANSWERS, cell, notebook, solved, zipped

from autograder.errors import InputError

WORK = notebook(solved())
SCRIPT = "\n".join(ANSWERS.values())
LECTURE = notebook([cell("plot()")])
OWN_ZIP = zipped({"lists.ipynb": WORK})


def works(*names):
    return dict.fromkeys(names, WORK)


@pytest.mark.parametrize(
    ("files", "students"),
    [
        (works("ann.ipynb", "bo.ipynb"), {"ann", "bo"}),
        (works("hw/student-01.ipynb", "hw/student-02.ipynb"), {"student-01", "student-02"}),
        (works("lists_20481.ipynb", "lists_20482.ipynb"), {"lists_20481", "lists_20482"}),
        (works("a/b/ann/lists.ipynb", "a/b/bo/lists.ipynb"), {"ann", "bo"}),
        (works("hw/ann.ipynb", "hw/bo/lists.ipynb"), {"ann", "bo"}),
        (
            works("submission_501/hw.ipynb", "submission_502/hw.ipynb"),
            {"submission_501", "submission_502"},
        ),
        (
            works("HW/Lee, A(al)/Files/hw.ipynb", "HW/Kim, B(bk)/Files/hw.ipynb"),
            {"Lee, A(al)", "Kim, B(bk)"},
        ),
        (works(*(f"lists ({n}).ipynb" for n in range(8))), {f"lists ({n})" for n in range(8)}),
        ({"ann.zip": OWN_ZIP, "bo.zip": OWN_ZIP}, {"ann", "bo"}),
        ({"ann.py": SCRIPT, "bo.py": SCRIPT, "cy.pdf": ""}, {"ann", "bo", "cy"}),
        ({"ann.ipynb": WORK, "bo.ipynb": "{"}, {"ann", "bo"}),
        ({"submissions.zip": zipped(works("ann_101_5001_hw.ipynb"))}, {"ann_101"}),
    ],
    ids=range(12),
)
@pytest.mark.parametrize("in_a_folder", [False, True])
def test_a_zip_of_a_class(tmp_path, files, students, in_a_folder):
    path = saved(tmp_path / "monday.zip", files)
    assert set(submissions(tmp_path if in_a_folder else path)[0]) == students


@pytest.mark.parametrize(
    "files",
    [
        works("lists.ipynb", "lists (1).ipynb", "lists-old.ipynb", "Untitled2.ipynb"),
        works("part-1.ipynb", "part-2.ipynb"),
        works("draft/lists.ipynb", "final/lists.ipynb"),
        works("ann_1.ipynb", "ann_2.ipynb", "knn.ipynb"),
        works("alee.ipynb", "alee_knn.ipynb", "Copy of alee.ipynb"),
        works("mine.ipynb") | {"lecture-knn.ipynb": LECTURE, "lecture-svm.ipynb": LECTURE},
        works("mine.ipynb") | {"train.py": "x = 1", "plots.py": "", "report.pdf": ""},
        works("mine.ipynb") | {f"tests/{name}.py": "test = 'result'" for name in ANSWERS},
        works("mine.ipynb") | {"pima.zip": zipped({"a.csv": ""}), "iris.zip": zipped({"b": ""})},
        works("mine.ipynb") | {f"lists_2027_01_1{n}T10_20_30_1234.zip": OWN_ZIP for n in (1, 2)},
    ],
    ids=range(10),
)
def test_a_zip_of_one_students_files(tmp_path, files):
    assert set(submissions(saved(tmp_path / "ann.zip", files))[0]) == {"ann"}


def test_among_students_files_it_takes_three_names_or_a_classs_name(tmp_path):
    saved(tmp_path / "ann.zip", works("knn.ipynb", "svm.ipynb"))
    saved(tmp_path / "monday.zip", works("bo.ipynb", "cy.ipynb", "di.ipynb"))
    saved(tmp_path / "late.zip", works("ed.ipynb"))
    saved(tmp_path, works("flo.ipynb"))
    assert set(submissions(tmp_path)[0]) == {"ann", "bo", "cy", "di", "ed", "flo"}


def test_a_download_that_was_cut_short_is_not_a_student(tmp_path):
    saved(tmp_path, {"submissions (1).zip": OWN_ZIP[:-30], "ann.zip": OWN_ZIP[:-30]})
    with pytest.raises(InputError, match=r"cut short.*download it again"):
        submissions(tmp_path / "submissions (1).zip")
    assert set(submissions(tmp_path / "ann.zip")[0]) == {"ann"}

from titled_class import TITLED, result

from autograder.gradebook import Mark
from autograder.model.cell import Cell
from autograder.model.result import CellRun
from autograder.report.summary import summarise

LEAK, PERCENT = "the model saw the test rows", "this is a percentage"


def counted(book):
    return {
        mistake.label: {q: [s.student for s in some] for q, some in mistake.by_question.items()}
        for mistake in summarise(book).mistakes
    }


def test_one_mistake_adds_up_across_questions_by_student(store):
    results = [result("a", model=[LEAK], knn=[LEAK]), result("b", knn=[LEAK])]
    book = store(*results, assignment=TITLED)
    assert counted(book) == {LEAK: {"model": ["a"], "knn": ["a", "b"]}}
    assert len(summarise(book).mistakes[0].students) == 2


def test_a_symptom_counts_only_where_no_cause_is_named(store):
    results = [result("a", knn=["out of range", PERCENT]), result("b", knn=["out of range"])]
    assert counted(store(*results, assignment=TITLED)) == {
        PERCENT: {"knn": ["a"]},
        "out of range": {"knn": ["b"]},
    }


def test_two_labels_are_two_mistakes_only_if_each_is_also_seen_apart(store):
    results = [
        result("a", split=["too few", "unbalanced"], knn=["one", "two"]),
        *(result("b", knn=["one"]), result("c", knn=["two"])),
    ]
    assert counted(store(*results, assignment=TITLED)) == {
        "too few": {"split": ["a"]},
        "one": {"knn": ["a", "b"]},
        "two": {"knn": ["a", "c"]},
    }


def test_an_error_that_follows_from_an_earlier_answer_is_not_another_mistake(store):
    failing = result("a", split=["wrong share"], model=["raised an error"], knn=["wrong type"])
    own = result("b", split=["not answered"], model=["SyntaxError in a cell"])
    assert counted(store(failing, own, assignment=TITLED)) == {
        "wrong share": {"split": ["a"]},
        "wrong type": {"knn": ["a"]},
        "SyntaxError in a cell": {"model": ["b"]},
    }


def test_blank_work_is_listed_apart_whatever_its_tests_said(store):
    blank = result("a", ["knn"], split=["not answered"], model=[""], knn=["no x-axis label"])
    half = result("b", split=["not answered", "wrong share"])
    book = store(blank, half, assignment=TITLED)
    assert counted(book) == {"wrong share": {"split": ["b"]}}
    left = {q.name: [s.student for s in q.left_blank] for q in summarise(book).questions}
    assert left == {"split": ["a"], "model": [], "knn": ["a"]}


def test_a_wrong_answer_in_another_cell_is_a_mistake_and_not_a_blank(store):
    elsewhere = [CellRun(Cell("code", "knn = 75"))]
    book = store(result("a", ["knn"], more=elsewhere, knn=[PERCENT]), assignment=TITLED)
    assert counted(book) == {PERCENT: {"knn": ["a"]}}
    assert not any(question.left_blank for question in summarise(book).questions)


def test_a_deduction_names_a_mistake_and_full_marks_withdraw_one(store):
    book = store(
        *(result(s, knn=[label]) for s, label in zip("abc", ["", "", LEAK], strict=True)),
        assignment=TITLED,
    )
    book.set_mark("a", "knn", Mark(1, "", (book.add_comment("knn", "No tie-break.", -1).id,)))
    book.set_mark("c", "knn", Mark(2))
    assert counted(book) == {"No tie-break.": {"knn": ["a"]}, "": {"knn": ["b"]}}

from autograder.model.assignment import Assignment, Case, Question
from autograder.serving.public_results import without_hidden_tests


def test_the_public_run_has_neither_hidden_tests_nor_their_files():
    public = Case("public", ">>> square(2)\n4", "", 1, hidden=False)
    hidden = Case("hidden", ">>> open('key.csv').read()", "", 1, hidden=True)
    whole = Assignment("hw", (Question("q", 2, (public, hidden)),), test_files={"key.csv": b"1"})
    run = without_hidden_tests(whole)
    assert run.questions[0].cases == (public,) and not run.test_files and not run.files

"""One assignment whose tests have every kind of fault, audited for real."""

import re
import zipfile

import pytest
from audit_kit import run
from source_kit import code, question, write_source

from autograder.audit import audit_assignment, text
from autograder.build import build_assignment
from autograder.errors import InputError

SETUP = """
    import random
    import matplotlib.pyplot as plt
    rows = list(range(100))
    def score(model, part):
        return sum(part) / len(part) + model
"""
SPLIT = """
    shuffled = random.Random(1).sample(rows, k=100) # SOLUTION NO PROMPT
    x_train, x_test = shuffled[:70], shuffled[70:] # SOLUTION
"""
COUNT_DOWN = """
    def steps(n):
        # BEGIN SOLUTION
        taken = 0
        while n > 0:
            n = n - 1
            taken += 1
        return taken
        # END SOLUTION
"""
DRAWN = """
    plt.plot(sorted([1, 2], reverse=False), "o") # SOLUTION
    plt.bar(["a"], [5]) # SOLUTION
    drawn = 'yes' # SOLUTION
"""
CELLS = [
    code(SETUP),
    *question("split", SPLIT, ["sorted(x_train + x_test) == rows and len(x_test) == 30"]),
    *question("ranged", "ranged = score(0, x_test) # SOLUTION", ["20 < ranged < 80"]),
    *question("exact", "exact = x_test[0] # SOLUTION", ["exact"]),
    *question("gift", "gift = 'a' # SOLUTION", ["gift is not None"]),
    *question("double", "def double(x):\n    return x * 2 # SOLUTION", ["double(3) == 6"]),
    *question("loop", COUNT_DOWN, ["[steps(0), steps(3), steps(5)] == [0, 3, 5]"]),
    *question("same", "same = len(sorted(rows, reverse=True)) # SOLUTION", ["same == 100"]),
    *question("signed", "signed = same # SOLUTION", ["signed is not ... and signed >= 0"]),
    *question("drawn", DRAWN, ["drawn == 'yes'"]),
    *question(
        "in_place",
        "rows[0] = 7 # SOLUTION NO PROMPT\ndone = 'yes' # SOLUTION",
        ["done == 'yes'"],
    ),
]
ANSWERS = """
[right-and-passed]
cells.double = "def double(x):\\n    return x + x"

[right-but-failed]
cells.same = "same = '100'"

[wrong-and-caught]
loses = ["loop"]
before.loop = "steps = None"
cells.loop = "def steps(n):\\n    return 1 / 0"
says = "zerodivisionerror"

[wrong-but-passed]
loses = ["double"]
cells.double = "def double(x):\\n    return x + 3"

[wrong-and-passed-too]
loses = ["double"]
cells.double = "def double(x):\\n    return 6"

[wrong-with-other-credit]
loses = ["loop"]
earns.loop = 0.5
cells.loop = "def steps(n):\\n    return -1"

[wrong-but-charged-twice]
loses = ["same", "signed"]
cells.same = "same = -1"

[wrong-but-not-named]
loses = ["same"]
says = "off by one"
cells.same = "same = 99"

[[audit.equivalent]]
question = "double"
change = "- gone = 1\\n+ gone = 2"
"""


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    root = tmp_path_factory.mktemp("course")
    source = write_source(root / "solutions" / "hw", CELLS, files={"answers.toml": ANSWERS})
    build_assignment(source)
    return root


@pytest.fixture(scope="module")
def audit(course):
    return audit_assignment(course / "dist" / "hw" / "autograder.zip", seeds=2)


def faults(audit, *trials):
    return {(v.name, v.question): v.fault for v in audit.wrong_verdicts if v.trial in trials}


def outcomes(audit, question):
    mutants = (mutant for mutant in audit.mutants if mutant.question == question)
    return {m.change.rpartition("\n+")[2].strip(): m.outcome for m in mutants}


def test_points_for_the_untouched_handout_are_a_fault(audit):
    assert list(faults(audit, "handout")) == [("handout", "gift")]


def test_most_of_the_points_for_a_stub_are_a_fault(audit):
    assert list(faults(audit, "stubs")) == [("stubs", "signed")]


def test_part_credit_and_second_tries_are_explained(audit):
    found = faults(audit, "wrong")
    assert "should earn 0.5, but earns 0 of 1" in found["wrong-with-other-credit", "loop"]
    assert "on a second try" in found["wrong-but-charged-twice", "signed"]


def test_a_fault_that_repeats_is_one_finding(audit):
    findings = [each for each in text.wrong_verdicts(audit.wrong_verdicts) if "double:" in each]
    assert findings == [
        "double: each of wrong-but-passed, wrong-and-passed-too is wrong, but earns full marks"
    ]
    kinds = {(mutant.question, mutant.mistake) for mutant in audit.survivors}
    assert len(list(text.survivors(audit))) == len(kinds) < len(audit.survivors)


def test_a_test_that_needs_the_solutions_seed_is_a_fault(audit):
    assert list(faults(audit, "seed")) == [("seed +1", "exact"), ("seed +2", "exact")]


def test_listed_answers_must_get_their_verdicts_and_their_feedback(audit):
    found = faults(audit, "right", "wrong")
    assert list(found) == [
        ("right-but-failed", "same"),
        ("wrong-but-passed", "double"),
        ("wrong-and-passed-too", "double"),
        ("wrong-with-other-credit", "loop"),
        ("wrong-but-charged-twice", "signed"),
        ("wrong-but-not-named", "same"),
    ]
    assert "off by one" in found["wrong-but-not-named", "same"]


def test_a_range_lets_through_the_training_score_and_a_copied_number(audit):
    assert outcomes(audit, "ranged")["ranged = score(0, x_train)"] == "survived"
    assert outcomes(audit, "ranged")["ranged = HARD_CODED"] == "survived"


def test_a_single_example_lets_through_a_function_that_returns_it(audit):
    assert outcomes(audit, "double") == {
        "return x * 3": "caught",
        "return HARD_CODED": "survived",
        "x = HARD_CODED": "survived",
    }


def test_good_tests_leave_no_survivor_and_an_endless_loop_is_stopped(audit):
    assert "survived" not in outcomes(audit, "loop").values()
    assert outcomes(audit, "loop")["n = n + 1"] == "crashed"


def test_a_mutant_with_the_same_result_is_no_survivor_and_a_fixed_answer_is_not_typed_in(audit):
    assert outcomes(audit, "same") == {
        "same = len(sorted(rows))": "no_effect",
        "same = len(sorted(rows, reverse=False))": "no_effect",
    }


def test_a_change_made_in_place_is_a_result(audit):
    assert outcomes(audit, "in_place")["rows[0] = 8"] == "survived"


def test_an_untested_plot_is_a_result(audit):
    found = outcomes(audit, "drawn")
    assert found.pop("plt.plot(sorted([1, 2]), 'o')") == "no_effect"
    assert found["plt.plot(sorted([1, 2], reverse=True), 'o')"] == "survived"
    assert found["pass"] == "survived"


def test_a_stale_acceptance_is_reported(audit):
    assert [stale.change for stale in audit.stale] == ["- gone = 1\n+ gone = 2"]


def test_the_command_fails_until_the_printed_lines_are_pasted(tmp_path):
    cells = question("double", "def double(x):\n    return x * 2 # SOLUTION", ["double(3) == 6"])
    write_source(tmp_path, cells)
    first = run(tmp_path, "autograder", "audit", "hw.ipynb", "--seeds", 1)
    assert first.returncode == 1
    assert re.search(r"double +1/1 +1/1 +2/2 +- +- +1/3", first.stdout)

    pasted = re.findall(r'\[\[audit\.equivalent\]\].*?why = ""\n', first.stdout, re.DOTALL)
    (tmp_path / "answers.toml").write_text("".join(pasted))
    write_source(tmp_path, [code("unrelated = 1"), *cells])
    second = run(tmp_path, "autograder", "audit", "hw.ipynb", "--seeds", 1)
    assert second.returncode == 0, second.stdout
    assert "2 are accepted" in second.stdout


def test_pytest_has_an_item_for_each_part(course):
    with (course / "solutions" / "hw" / "answers.toml").open("a") as answers:
        answers.write('[audit]\nfixed_seed = ["split"]')
    done = run(course, "pytest", "-rA", "-k", "not mutants")
    assert dict(re.findall(r"(?m)^(?=(?:PASSED|FAILED) \S+::(\S+))(\w+)", done.stdout)) == {
        "handout": "FAILED",
        "seeds": "PASSED",
        "answers[right-and-passed]": "PASSED",
        "answers[right-but-failed]": "FAILED",
        "answers[wrong-and-caught]": "PASSED",
        "answers[wrong-but-passed]": "FAILED",
        "answers[wrong-and-passed-too]": "FAILED",
        "answers[wrong-with-other-credit]": "FAILED",
        "answers[wrong-but-charged-twice]": "FAILED",
        "answers[wrong-but-not-named]": "FAILED",
    }
    assert "double: wrong-but-passed is wrong, but earns full marks" in done.stdout


def test_pytest_fails_on_a_survivor_and_on_a_source_that_does_not_build(tmp_path):
    write_source(tmp_path / "solutions" / "hw")
    write_source(tmp_path / "solutions" / "bad", question(tests=["square(2) / 0"]), name="bad")
    done = run(tmp_path, "pytest")
    assert re.search("1 failed, 2 passed, .*3 errors", done.stdout)
    assert "[[audit.equivalent]]" in done.stdout
    assert "ZeroDivisionError" in done.stdout


def test_the_plugin_loads_nothing_in_another_project(tmp_path):
    (tmp_path / "solutions" / "plain").mkdir(parents=True)
    (tmp_path / "solutions" / "plain" / "plain.ipynb").write_text('{"cells": []}')
    (tmp_path / "test_it.py").write_text(
        "import sys\n"
        "def test_it():\n"
        "    ours = {name for name in sys.modules if name.startswith('autograder.')}\n"
        "    assert ours - {'autograder.version'} == {'autograder.pytest_plugin'}\n"
    )
    assert "1 passed in" in run(tmp_path, "pytest").stdout


def test_otters_own_zip_is_refused_with_the_way_out(tmp_path):
    with zipfile.ZipFile(tmp_path / "autograder.zip", "w") as archive:
        archive.writestr("otter_config.json", "{}")
        archive.writestr(
            "tests/q.py",
            "OK_FORMAT = True\n"
            "test = {'name': 'q', 'suites': [{'cases': [{'code': '>>> 1\\n1'}]}]}",
        )
    with pytest.raises(InputError, match="Audit its source notebook"):
        audit_assignment(tmp_path / "autograder.zip")

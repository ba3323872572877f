"""A print holds everything, though the screen folds and scrolls."""

import re
import shutil
import subprocess
from dataclasses import replace

import pandas as pd
import pytest
from titled_class import TITLED, TITLES, result

from autograder.model.cell import Cell
from autograder.model.result import CellRun, Flag, Output
from autograder.report import write_class_report, write_feedback_page


@pytest.fixture
def printed(browser, page):
    if not shutil.which("pdftotext"):
        pytest.skip("prints are read with pdftotext, which is not on the PATH")

    def printed(path):
        page.goto(path.as_uri())
        # A4. Playwright passes inches to Firefox, which reads them as centimetres.
        unit = "in" if browser.browser_type.name == "firefox" else "cm"
        size = {"width": f"21{unit}", "height": f"29.7{unit}"}
        margin = dict.fromkeys(("left", "right"), f"1{unit}")
        pdf = page.pdf(path=path.with_suffix(".pdf"), margin=margin, **size)
        read = subprocess.run(["pdftotext", "-raw", "-", "-"], input=pdf, capture_output=True)
        return " ".join(read.stdout.decode().split())

    return printed


def test_the_report_prints_every_mistake_name_and_flag(store, printed):
    results = [result(f"s{n:03}", knn=[f"slip{n % 28:02}"], split=["all"]) for n in range(150)]
    for n in range(9):
        results[n] = replace(results[n], flags=(Flag("crash", f"crash{n}"),))
    text = printed(write_class_report(store(*results, assignment=TITLED)))
    assert len(set(re.findall(r"slip\d\d", text))) == 28
    assert len(set(re.findall(r"crash\d", text))) == 9
    assert [r.student for r in results if text.count(r.student) < 3] == []
    assert not re.search(r"\d more", text)


def test_feedback_prints_the_questions_wide_tables_and_long_output(store, printed):
    def table(width):
        values = {f"feature{n:02}": [width + 0.001 * n + 0.0001] for n in range(width)}
        return Output("html", pd.DataFrame(values).to_html())

    wide = " ".join(f"word{n:03}" for n in range(100))
    tall = "\n".join(f"line{n:03}" for n in range(100))
    outputs = (table(9), table(30), Output("text", wide), Output("text", tall))
    graded = result("a", more=[CellRun(Cell("code", "show()", number=7, question="knn"), outputs)])
    text = printed(write_feedback_page(store(graded, assignment=TITLED), "a"))
    expected = [f"Please set {name}." for name in TITLES] + wide.split() + tall.split()
    expected += [f"{w + 0.001 * n + 0.0001:.4f}" for w in (9, 30) for n in range(w)]
    expected += [f"feature{n:02}" for n in range(30)]
    assert [part for part in expected if part not in text] == []

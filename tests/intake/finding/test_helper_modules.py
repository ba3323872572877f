"""Which of the files beside a notebook it uses."""

from autograder.intake.finding.helper_modules import FilesBeside


def test_files_are_found_by_name_or_import_in_the_order_given_and_then_what_they_name():
    texts = {
        "hw.ipynb": "import os, ann_net\nfrom tools.plots import show\nopen('données 2.csv')",
        "ann_net.py": "open('k.txt')",
    }
    names = ["k.txt", "données 2.csv", "ann.py", "ann_net.py", "tools/plots.py", "données 3.csv"]
    beside = FilesBeside(lambda name: texts.get(name, "").encode(), names)
    assert beside.used_by("hw.ipynb") == ["données 2.csv", "ann_net.py", "tools/plots.py", "k.txt"]

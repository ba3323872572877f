"""A bundle in Otter's format, the least to write, and notebooks to grade against it."""

import csv
import json
import zipfile


def bundle(folder, x=1, name="numbers"):
    with zipfile.ZipFile(folder / "autograder.zip", "w") as archive:
        archive.writestr("otter_config.json", json.dumps({"assignment_name": name}))
        for question, code in {"q1": f">>> x == {x}\nTrue", "q2": ">>> y == 2\nTrue"}.items():
            test = {"name": question, "points": 1, "suites": [{"cases": [{"code": code}]}]}
            archive.writestr(f"tests/{question}.py", f"OK_FORMAT = True\ntest = {test!r}")
    return folder / "autograder.zip"


def notebook(code):
    cell = {"cell_type": "code", "source": code, "metadata": {}, "outputs": []}
    return json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": [cell]})


def hand_in(path, code):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(notebook(code))
    return path


def totals(out):
    rows = csv.DictReader((out / "grades.csv").read_text().splitlines())
    return {row["student"]: row["total"] for row in rows}

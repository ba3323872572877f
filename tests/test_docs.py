"""The README's test, and the figures and links of the pages that have no test of their own."""

import pkgutil
import re
import tomllib
from pathlib import Path

import msgspec
import pandas as pd
import pytest
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from small_lab import watching_fits

from autograder.model.settings import Limits

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def example(page, language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)[1]


def test_the_readmes_test_is_fair():
    names = {}
    exec(example("README.md", "python"), names)
    X = pd.read_csv(ROOT / "solutions/supervised-learning/pima.csv")
    y = X.pop("Outcome")
    for seed in range(3):
        parts = X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=seed)
        model = GaussianNB().fit(X_train, y_train)
        names["test_model"](model, model.score(X_test, y_test), *parts)
    with pytest.raises(AssertionError, match=r"(?i)this is the accuracy on the training set"):
        names["test_model"](model, model.score(X_train, y_train), *parts)
    with watching_fits(), pytest.raises(AssertionError, match="the model saw the 192 test rows"):
        names["test_model"](GaussianNB().fit(X, y), 0.75, *parts)


def test_the_stated_limits_are_the_defaults():
    stated = tomllib.loads(example("docs/security.md", "toml"))["limits"]
    assert stated == msgspec.to_builtins(Limits())


def anchors(page):
    prose = re.sub(r"(?ms)^```.*?^```", "", page.read_text())
    headings = re.findall(r"(?m)^#+ (.*)", prose.lower())
    return {re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    table = (ROOT / "README.md").read_text().partition("## Documentation")[2]
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in table] == []


def test_every_name_of_ours_that_a_page_shows_exists():
    text = "\n".join(page.read_text() for page in PAGES)
    imports = re.findall(r"from (autograder[\w.]*) import ([\w, ]+)", text)
    names = {f"{module}.{name}" for module, listed in imports for name in listed.split(", ")}
    names |= set(re.findall(r"`(autograder(?:\.\w+)+)", text)) - {"autograder.zip"}
    assert "autograder.build.build_assignment" in names
    assert all(pkgutil.resolve_name(name) for name in names)


def test_the_architecture_page_uses_the_codes_own_paths_and_names():
    page = (ROOT / "docs" / "architecture.md").read_text()
    package = ROOT / "autograder"
    paths = set(re.findall(r"`([a-z]+/(?:[a-z_]+/)*(?:[a-z_]+\.py)?)`", page))
    assert [p for p in paths if not (package / p).exists() and not (ROOT / p).exists()] == []

    def defines(code, name):
        return all(
            re.search(rf"(?m)^ *((def|class) {p}\b|{p}( =|:) )", code) for p in name.split(".")
        )

    placed = re.findall(r"`([\w.]+)`\s+(?:in|from)\s+`([\w/]+\.py)`", page)
    assert len(placed) > 20
    assert [name for name, path in placed if not defines((package / path).read_text(), name)] == []
    everything = "\n".join(path.read_text() for path in package.rglob("*.py"))
    names = set(re.findall(r"`([A-Z][a-z][\w.]*|[a-z]+(?:_[a-z]+)+)`", page))
    others = {"cell_tests", "doejane_101", "near_names", "pytest_plugin", "user_version"}
    assert [name for name in names - others if not defines(everything, name)] == []

PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/demo-ready
	$(BIN)/autograder demo --out demo

test: .venv/dev-ready
	$(BIN)/python -m pytest -q -n auto $(PYTEST_OPTIONS)

lint: .venv/dev-ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/demo-ready: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/dev-ready: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

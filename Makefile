PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/.all
	$(BIN)/oncoweave demo --out demo-results --replace

test: .venv/.all .venv/.test
	$(BIN)/pytest -n 2

lint: .venv/.all .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

# One stamp for each extra in pyproject.toml.
.venv/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@

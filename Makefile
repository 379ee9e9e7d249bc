PYTHON ?= python3
BIN := .venv/bin
INSTALL ?= $(BIN)/pip install

.PHONY: run test lint

run: .venv/installed
	$(BIN)/evoworlds run tartarus

test: .venv/installed-dev
	$(BIN)/pytest -q -n auto --dist worksteal

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(INSTALL) -q -e .
	touch $@

.venv/installed-dev: .venv/installed
	$(INSTALL) -q -e ".[dev]"
	touch $@

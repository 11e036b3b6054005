# Each target installs what it needs into .venv.
PYTHON ?= python3.15
BIN := .venv/bin
EXTRAS := dask,fasttext,google,plot,spacy,transformers

.PHONY: demo test lint format

demo: .venv/.installed
	$(BIN)/xlcoref demo -o demo-output

test: .venv/.installed-dev
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/pytest

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

format: .venv/.installed-dev
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --editable .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --editable '.[$(EXTRAS)]' --group dev
	touch .venv/.installed $@

# Each target sets up all that it needs, in a local virtual environment.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: train test lint

# For another run: make train ARGS="match --out runs/second"
train: $(VENV)/.train
	$(BIN)/skat train $(ARGS)

test: $(VENV)/.dev
	$(BIN)/python tests/ensure_browser.py
	$(BIN)/python tests/ensure_xskat.py
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.train: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[train]"
	touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[train,web,examples,dev]"
	touch $@ $(VENV)/.train

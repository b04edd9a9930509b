# Each target sets up all that it needs, in a local virtual environment.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
# The tests install the cuda extra, which must not move the games of `make train` to a GPU. 0 lets them go there.
NUMBA_DISABLE_CUDA ?= 1

.PHONY: train test lint

# For another run: make train ARGS="match --out runs/second"
train: $(VENV)/.train
	NUMBA_DISABLE_CUDA=$(NUMBA_DISABLE_CUDA) $(BIN)/skat train $(ARGS)

test: $(VENV)/.dev
	$(BIN)/python tests/ensure_browser.py
	$(BIN)/python tests/ensure_xskat.py
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(VENV)/pyvenv.cfg:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.train: pyproject.toml constraints.txt | $(VENV)/pyvenv.cfg
	@echo "On Linux, torch comes with about 3 GB of CUDA libraries. The README has a line for a torch without them."
	$(BIN)/python -m pip install -c constraints.txt -e ".[train]"
	touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install -c constraints.txt -e ".[train,web,examples,dev]"
	touch $@ $(VENV)/.train

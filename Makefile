# Every target makes the virtual environment that it needs.
PYTHON ?= python3
VENV ?= .venv
FIREFOX ?= $(firstword $(shell command -v firefox-esr || command -v firefox) firefox)
BIN := $(VENV)/bin
LOWEST := $(VENV)-lowest
QUICK := -n auto --maxprocesses 4 -m "not neural and not slow"
# Each core has a process of tests, so more threads would only wait for each other.
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1

.PHONY: demo test test-all test-firefox test-lowest lint format wheel benchmarks

demo: $(VENV)/installed
	$(BIN)/semblant demo

test: $(VENV)/installed-dev
	$(ONE_THREAD) $(BIN)/pytest $(QUICK)

# Old libraries use what the newest of their own dependencies have deprecated.
test-lowest: $(LOWEST)/installed
	$(ONE_THREAD) $(LOWEST)/bin/pytest $(QUICK) -W ignore::DeprecationWarning

test-all: test $(VENV)/installed-neural
	$(BIN)/pytest -n auto --maxprocesses 4 -m "not neural and slow"
	$(BIN)/pytest -m neural

test-firefox: $(VENV)/installed-dev
	$(ONE_THREAD) SEMBLANT_FIREFOX="$(FIREFOX)" $(BIN)/pytest -n auto --maxprocesses 4 -m browser

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)/installed-dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	$(BIN)/python docs/commands.py
	$(BIN)/python docs/reference.py

wheel: $(VENV)/installed-dev
	rm -rf dist
	$(BIN)/python -m build

benchmarks: $(VENV)/installed-benchmarks
	$(BIN)/python -m benchmarks $(ONLY)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Semblant needs Python 3.11 or later; run make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[plot,scikit-image]"
	touch $@

$(VENV)/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@ $(VENV)/installed

# A fixed release of PyTorch, so that a build for the CPU is taken where pip is offered one.
$(VENV)/installed-neural: $(VENV)/installed-dev
	$(BIN)/pip install --quiet torch==2.13.0 --editable ".[transformers]"
	touch $@

$(VENV)/installed-benchmarks: $(VENV)/installed-neural
	$(BIN)/pip install --quiet --editable ".[benchmarks]"
	touch $@

# Each dependency at the lowest version that pyproject.toml allows. Only uv can work those out.
$(LOWEST)/installed: pyproject.toml
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/pip install --quiet uv
	$(LOWEST)/bin/uv pip compile --quiet --resolution lowest-direct --no-deps --python $(LOWEST) \
		$(addprefix --extra ,cluster datasets documents jxl ocr plot raw s3 scale scikit-image videos watch web) pyproject.toml -o $(LOWEST)/pins.txt
	$(LOWEST)/bin/pip install --quiet --constraint $(LOWEST)/pins.txt --editable ".[dev]"
	touch $@

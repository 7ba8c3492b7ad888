PYTHON ?= python3
VENV ?= .venv
PORT ?= 8000
TESTED := $(VENV)/.$(if $(NEURAL),neural,development)
# One numerical thread each: two test processes would otherwise fight over every core.
PYTEST = OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 \
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip --disable-pip-version-check

# Packages are installed uncompiled, so without this every process would compile them all again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: help demo test lint check

help:
	@echo "make demo    serve the example studies (PORT=$(PORT))"
	@echo "make test    run every test, then the database tests again on PostgreSQL"
	@echo "             NEURAL=1 also installs PyTorch and tests the metrics that run a model"
	@echo "make lint    check style, types, import layers and migrations"
	@echo "make check   lint, then test"

demo: $(VENV)/.runtime
	$(BIN)/panelist demo --port $(PORT)

test: $(TESTED)
	$(PYTEST)
	TEST_DATABASE=postgres $(PYTEST)

lint: $(VENV)/.development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy
	$(BIN)/python manage.py makemigrations --check --dry-run --settings tests.support.settings

check: lint test

# Made from nothing each time, so that a dependency that was dropped cannot linger.
$(VENV)/.runtime: pyproject.toml requirements.txt requirements-dev.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"Panelist needs Python 3.11 or later. Name one: make PYTHON=python3.12 $(MAKECMDGOALS)")'
	$(PYTHON) -m venv --clear $(VENV)
	$(PIP) install --quiet --no-compile --requirement requirements.txt --editable .
	@touch $@

$(VENV)/.development: $(VENV)/.runtime
	$(PIP) install --quiet --no-compile --requirement requirements-dev.txt
	@touch $@

$(VENV)/.neural: $(VENV)/.development requirements-neural.txt
	$(PIP) install --quiet --no-compile --requirement requirements-neural.txt
	@touch $@

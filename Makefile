PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
# Without bytecode, Ray takes several times as long to start.
PIP := $(BIN)/python -m pip install --quiet --compile --constraint constraints.txt
# A zip of the repository lacks the links that an editable install needs.
EDITABLE := $(if $(wildcard src/judgelake/ingest/.),--editable)

.PHONY: demo install llama trainer test test-fast lint constraints

demo: install
	$(BIN)/judgelake demo

install: $(VENV)/.installed

# No Ray, dbt or browser.
test-fast: $(VENV)/.installed-dev
	$(BIN)/pytest --numprocesses 2 -m fast

test: $(VENV)/.installed-dev
	$(BIN)/python -m compileall -q src/judgelake dashboards expectations ingest ray_jobs
	$(BIN)/pytest --numprocesses 2 --dist loadgroup --max-worker-restart 0 --durations 10

# The tests use a real llama.cpp server where there is one.
llama: $(VENV)/llama/bin/llama-server

$(VENV)/llama/bin/llama-server: | $(BIN)/python
	micromamba create --yes --quiet --prefix $(abspath $(VENV))/llama --channel conda-forge 'llama.cpp=*=cpu*'

# The client for Flow-GRPO is tested on the Python and NumPy that it runs on, where judgelake is not installed.
trainer: $(VENV)/trainer/bin/python

$(VENV)/trainer/bin/python: | $(BIN)/python
	micromamba create --yes --quiet --prefix $(abspath $(VENV))/trainer --channel conda-forge python=3.10 numpy=1.26 pillow

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy
	$(BIN)/sqlfluff lint --processes 2 dbt_project/models

# After upgrading packages in .venv, pin what is there.
constraints:
	$(BIN)/python -m pip list --format freeze --exclude judgelake --exclude pip | sed 's/+.*//' > constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "judgelake needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) $(EDITABLE) '.[local]' || { echo 'The local models cannot be installed; going on without them.'; $(PIP) $(EDITABLE) .; }
	touch $@

$(VENV)/.installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) $(EDITABLE) '.[dev]'
	touch $@ $(VENV)/.installed

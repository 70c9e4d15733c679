SUPPORTED = import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))
PYTHON ?= $(shell for name in python3 python3.13 python3.12 python3.11; do \
	$$name -c '$(SUPPORTED)' 2>/dev/null && echo $$name && break; done)
BIN = .venv/bin

.PHONY: run test lint benchmark weights

run: .venv/installed
	$(BIN)/declab

test: .venv/installed-dev
	$(BIN)/pytest -n 2 --dist loadgroup

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: .venv/installed-benchmark
	$(BIN)/python -m benchmarks $(SUITES)

weights: .venv/installed
	$(BIN)/python -m benchmarks.rebuild_weights

$(BIN)/python:
	$(or $(PYTHON),$(error declab needs Python 3.11, 3.12 or 3.13, and none is on the PATH)) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -e .
	touch $@

.venv/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -e ".[$*]"
	touch $@ .venv/installed

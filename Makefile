PYTHON ?= python3
BIN = .venv/bin

.PHONY: run test lint benchmark weights

run: .venv/installed
	$(BIN)/declab

test: .venv/installed-dev
	$(BIN)/pytest

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: .venv/installed-benchmark
	$(BIN)/python -m benchmarks $(SUITES)

weights: .venv/installed
	$(BIN)/python -m benchmarks.rebuild_weights

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -e .
	touch $@

.venv/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -e ".[$*]"
	touch $@ .venv/installed

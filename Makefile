PYTHON ?= python3
UV := .tools/bin/uv
BIN := .venv/bin

.PHONY: setup run test test-quick lint benchmark interfaces accuracy suite planning

setup: $(UV)
	$(UV) sync --locked --inexact --compile-bytecode --python .tools/bin/python
	$(BIN)/python -m compileall -q src

run: setup
	$(BIN)/ridecast repro

test: setup
	$(BIN)/pytest -n 2 --dist worksteal

test-quick: setup
	$(BIN)/pytest -n 2 -m "not slow"

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: setup
	$(UV) run --locked --group benchmark python -m benchmarks.training
	$(UV) run --locked --group benchmark python -m benchmarks.sweeps
	$(UV) run --locked --group benchmark python -m benchmarks.ingestion

interfaces: setup
	$(UV) run --locked --group benchmark --group peers python -m benchmarks.interfaces $(OPTIONS)

accuracy: setup
	$(UV) run --locked --group peers python -m benchmarks.accuracy $(OPTIONS)

suite: setup
	$(UV) run --locked --group peers python -m benchmarks.suite $(OPTIONS)

planning: setup
	$(UV) run --locked --group peers python -m benchmarks.planning
	$(UV) run --locked --group peers python -m benchmarks.retailer

$(UV): .python-version
	$(PYTHON) -m venv --clear .tools
	.tools/bin/python -m pip install --quiet uv==0.14.0

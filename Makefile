PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo check test test-cluster bench lint install constraints

demo: install
	$(BIN)/study run forum --out out/demo

# Lint, and the tests that run no whole command.
check: lint
	$(BIN)/pytest -q --numprocesses 2 --dist loadfile tests/study tests/test_docs.py \
		--ignore tests/study/estimator --ignore tests/study/budget --ignore tests/study/tracking

test: install
	$(BIN)/pytest -q --numprocesses 2 --dist loadfile -m "not cluster"

# It needs PostgreSQL's server programs, and starts its own servers on loopback.
test-cluster: install
	$(BIN)/pytest -q -m cluster

# Run it on an idle machine. docs/results/performance.md has the method, and the other benchmarks.
bench: install
	$(BIN)/python -m benchmarks.training.speed

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev,ray]'
	touch $@

# Record what .venv holds as the tested versions. A build's suffix, such as +cpu, is no part of a version.
constraints:
	$(BIN)/pip list --format freeze --exclude ensemble-study --exclude pip --exclude setuptools | sed 's/+.*//' > constraints.txt

PYTHON ?= python3
BIN = .venv/bin

.PHONY: demo test lint tools

demo: .venv/installed
	$(BIN)/evoboard demo

test: .venv/installed-dev tools
	$(BIN)/pytest -n auto --dist worksteal

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --config-file device/mypy.ini
	$(BIN)/lint-imports --no-cache

tools:
	bash .ci/install-tools

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	$(BIN)/pip install --quiet --upgrade --target .venv/micropython-stubs 'micropython-rp2-stubs~=1.29.0'
	touch $@ .venv/installed

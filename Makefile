PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test check install

run: install
	$(BIN)/mmice app

test: .venv/.dev
	$(BIN)/pytest

check: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

install: .venv/.app

.venv/.app: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint constraints.txt --editable .
	touch $@

# The browser tests use a Chromium on the PATH, or else Playwright's own.
.venv/.dev: .venv/.app
	$(BIN)/pip install --constraint constraints.txt --editable ".[dev]"
	command -v chromium || command -v chromium-browser || command -v google-chrome || $(BIN)/playwright install chromium
	touch $@

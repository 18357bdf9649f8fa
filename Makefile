# Every target sets up .venv by itself.
PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt
PACKAGES := support rules render nets agents checkpoints envs league train export viewer cli

.PHONY: install demo test lint

install: .venv/.every-extra

demo: .venv/.base
	$(BIN)/python examples/demo.py

test: .venv/.test-extras
	$(BIN)/python -m pytest --numprocesses auto $(ARGS)

# The repository is the package `sevens`, so the checkers see it through a link of that name.
lint: .venv/.test-extras
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	scratch=$$(mktemp -d) && trap 'rm -r "$$scratch"' EXIT && \
	ln -s "$(CURDIR)" "$$scratch/sevens" && cd "$$scratch" && \
	"$(CURDIR)/$(BIN)/mypy" --config-file sevens/pyproject.toml \
		--cache-dir "$(CURDIR)/.mypy_cache" $(PACKAGES:%=-p sevens.%) && \
	"$(CURDIR)/$(BIN)/lint-imports" --config sevens/pyproject.toml --no-cache

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv. The first time takes a few minutes."
	$(PIP) --editable .
	@touch $@

.venv/.test-extras: .venv/.base
	$(PIP) --editable '.[dev,onnx]'
	@touch $@

.venv/.every-extra: .venv/.test-extras
	$(PIP) --editable '.[dev,onnx,peers]'
	@touch $@

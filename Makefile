# Every target sets up .venv by itself. docs/install.md explains the variables.
#   PYTHON       the Python that makes .venv
#   TORCH_INDEX  the index to take torch from, such as that of its CPU build
#   ARGS         more arguments for pytest
PYTHON ?= $(if $(filter Windows_NT,$(OS)),python,python3)
# Looked up at each use, since .venv may not exist yet.
BIN = .venv/$(shell test -d .venv/Scripts && echo Scripts || echo bin)
PIP = $(BIN)/python -m pip install --quiet --constraint constraints.txt
PACKAGES := $(patsubst %/__init__.py,%,$(wildcard */__init__.py))
ASKED_VERSION = $(if $(filter file,$(origin PYTHON)),,\
	$$($(PYTHON) -c 'import sys; print("%d.%d" % sys.version_info[:2])'))

.PHONY: install demo test lint venv

install: .venv/.every-extra

demo: .venv/.base
	$(BIN)/python examples/demo.py

test: .venv/.test-extras
	$(BIN)/python -m pytest --numprocesses auto -m "not slow" $(ARGS)

# The repository is the package `sevens`, so the checkers see it through a link of that name.
lint: .venv/.test-extras
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	scratch=$$(mktemp -d) && trap 'rm -r "$$scratch"' EXIT && \
	ln -s "$(CURDIR)" "$$scratch/sevens" && cd "$$scratch" && \
	"$(CURDIR)/$(BIN)/mypy" --config-file sevens/pyproject.toml \
		--cache-dir "$(CURDIR)/.mypy_cache" $(PACKAGES:%=-p sevens.%) && \
	"$(CURDIR)/$(BIN)/lint-imports" --config sevens/pyproject.toml --no-cache && \
	"$(CURDIR)/$(BIN)/python" sevens/.ci/circles.py

venv: .venv/pyvenv.cfg
	@$(BIN)/python -m pip --version >/dev/null 2>&1 || \
		{ echo ".venv is broken, or its Python is gone. Remove .venv, and try again." >&2; exit 1; }
	@asked=$(strip $(ASKED_VERSION)) && $(BIN)/python .ci/check_python.py $$asked

.venv/pyvenv.cfg:
	@$(PYTHON) .ci/check_python.py
	$(PYTHON) -m venv .venv || { rm -f $@; exit 1; }

.venv/.base: pyproject.toml constraints.txt | venv
	@echo "Installing into .venv. The first time takes a few minutes, and downloads 250 to 400 MB."
ifdef TORCH_INDEX
	$(PIP) --no-deps --index-url "$(TORCH_INDEX)" torch
else ifeq ($(shell uname -s),Linux)
	@$(BIN)/python -m pip show --quiet torch 2>/dev/null || printf '%s\n' \
		"On Linux, torch's default build makes that 2.9 GB, with CUDA libraries for a GPU." \
		"For its CPU build, press Ctrl-C and give make TORCH_INDEX=URL, with the CPU index from" \
		"https://pytorch.org/get-started/locally/"
endif
	$(PIP) --editable .
	@touch $@

.venv/.test-extras: .venv/.base
	$(PIP) --editable '.[dev,onnx]'
	@touch $@

.venv/.every-extra: .venv/.test-extras
	$(PIP) --editable '.[dev,onnx,peers,clients]'
	@touch $@

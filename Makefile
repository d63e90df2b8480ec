# Needs only make and Python 3.11 or later. Everything else goes into .venv or the user's cache.

PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check
LOCK := $(BIN)/uv pip compile --quiet --universal --generate-hashes --python-version 3.11 \
	--custom-compile-command "make lock" --no-annotate

# Marks of what .venv holds. The demo needs no development tools.
RUNTIME := .venv/.runtime
DEV := .venv/.dev

# Tests and the demo start `pagecover` by name.
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: help demo demo-stream stack test lint schemas chaos bench lock

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "make %-12s %s\n", $$1, $$2}' Makefile

demo: $(RUNTIME) ## Enrich a small sample site, with no server
	$(BIN)/pagecover demo

demo-stream: $(DEV) ## The same through real Kafka, MinIO and a worker
	$(BIN)/python -m infra.stack -- $(BIN)/pagecover demo --stream --config '{config}'

stack: $(DEV) ## Run Kafka and MinIO on loopback until interrupted
	@exec $(BIN)/python -m infra.stack

test: $(DEV) ## Run the tests, which start their own servers; ARGS go to pytest
	$(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: $(DEV) ## Check style and types
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy streams infra

schemas: $(RUNTIME) ## Generate schemas/ and the settings reference from the models
	$(BIN)/python -m pagecover.schemas schemas
	$(BIN)/python -m pagecover.config.reference docs/configuration.md

chaos: $(DEV) ## Account for every event while workers and servers fail
	$(BIN)/python -m tests.chaos $(ARGS)

bench: $(DEV) ## Measure speed and memory; ARGS choose the benchmark
	$(BIN)/python -m benchmarks $(ARGS)

lock: | $(BIN)/uv ## Pin what pyproject.toml asks for; ARGS=--upgrade takes newer versions
	$(LOCK) $(ARGS) pyproject.toml --all-extras --group build --group dev -o requirements/dev.txt
	rm -f requirements/runtime.txt requirements/build.txt
	$(LOCK) -c requirements/dev.txt pyproject.toml -o requirements/runtime.txt
	$(LOCK) -c requirements/dev.txt --group build -o requirements/build.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || { \
		echo "pagecover needs Python 3.11 or later, and '$(PYTHON)' is not one." \
			"Name another, as in: make $(MAKECMDGOALS) PYTHON=python3.12" >&2; exit 1; }
	$(PYTHON) -m venv .venv

$(BIN)/uv: | $(BIN)/pip
	$(INSTALL) uv

$(RUNTIME): requirements/runtime.txt requirements/build.txt pyproject.toml | $(BIN)/pip
	@echo "Installing pagecover in .venv"
	@$(INSTALL) --require-hashes -r requirements/runtime.txt -r requirements/build.txt
	@$(INSTALL) --no-deps --no-build-isolation --editable .
	@$(BIN)/python -m compileall -q streams
	@touch $@

$(DEV): requirements/dev.txt | $(RUNTIME)
	@echo "Installing the development tools in .venv"
	@$(INSTALL) --require-hashes -r requirements/dev.txt
	@touch $@

PYTHON ?= python3
BIN := .venv/bin
# Tests mostly wait, so it takes this many at once to keep two cores busy.
PYTEST := $(BIN)/pytest -n 5 --dist loadgroup
# The reference pages have blocks that docs/generate fills in from the code.
COG := $(BIN)/cog -I . -P -p 'from docs.generate.markdown import put'
GENERATED := $(patsubst %,docs/reference/%.md,commands node-commands settings chart api)

.PHONY: demo test test-unit test-all lint docs site picture bench soak

# Build the images, and run a batch job and a parallel job on a pool that is then removed.
demo: $(BIN)/condorbox
	$(BIN)/condorbox demo

# For some tests, or a real base: make test ARGS="tests/images/test_roles.py --base ubuntu:24.04"
test: .venv/dev
	$(PYTEST) -m quick $(ARGS)

# The tests that need no Docker.
test-unit: .venv/dev
	$(BIN)/pytest -q tests/*/unit $(ARGS)

# The quick tests and the slow ones, or only one part of the slow ones: make test-all PART=kubernetes
test-all: .venv/dev
	$(PYTEST) -m "$(PART)" $(ARGS)

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(COG) --check --diff $(GENERATED)

# Renew the reference pages that are made from the code.
docs: .venv/dev
	$(COG) -r $(GENERATED)

# Build the manual into site/. A broken link or anchor fails the build.
site: .venv/dev
	rm -rf site
	$(BIN)/sphinx-build -q -W --fresh-env --doctree-dir .cache/doctrees docs site

# Renew the README's picture, from a real pool.
picture: .venv/dev
	$(BIN)/python -m docs.picture

# For one part: make bench ARGS=scale. To renew the manual's figures and plot: make bench ARGS=--write
bench: .venv/dev
	$(BIN)/pip install --quiet --editable '.[bench]'
	$(BIN)/python -m benchmarks $(ARGS)

# Many jobs under random faults and changes, for each seed, and the outages that take minutes with the default settings.
SEEDS ?= 1
soak: .venv/dev
	SEEDS=$(SEEDS) $(BIN)/pytest -n 5 -rP tests/soak $(ARGS)

$(BIN)/condorbox: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/dev: $(BIN)/condorbox
	$(BIN)/pip install --quiet --no-compile --editable '.[dev]'
	touch $@

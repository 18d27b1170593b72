PYTHON ?= python3
VENV ?= .venv
export REV ?= HEAD
# The tests start hundreds of Pythons, each of which would compile our packages again.
unexport PYTHONDONTWRITEBYTECODE
BIN := $(VENV)/bin
WHEELS := $(VENV)/wheels
PIP := $(BIN)/python -m pip --quiet --disable-pip-version-check

.PHONY: help setup conformance check test mutants lint generate check-generated spec-diff vendor bench

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  make %-16s %s\n", $$1, $$2}' Makefile

setup: $(VENV)/.installed ## Install the project and its pinned tools in .venv

$(VENV)/.installed: pyproject.toml constraints.txt
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: set PYTHON=")'
	$(PYTHON) -m venv $(VENV)
	$(PIP) install -c constraints.txt hatchling editables
	$(PIP) install -c constraints.txt --no-compile --no-build-isolation -e '.[dev]'
	@touch $@

# The install tests work offline, from these.
$(WHEELS)/.filled: $(VENV)/.installed
	rm -f $(WHEELS)/newest/*.whl $(WHEELS)/lowest/*.whl
	$(PIP) wheel -w $(WHEELS)/newest attrs 'httpx<1' $$(grep '^hatchling=' constraints.txt)
	$(PIP) wheel -w $(WHEELS)/lowest $$(grep -oE '[a-z.-]+>=[0-9.]+' pyproject.toml | tr '>' '=')
	@touch $@

conformance: check-generated ## Run the conformance suite, on the mock unless ARGS has --base-url
	$(BIN)/judge-conformance run $(ARGS)

check: export PYTHONDONTWRITEBYTECODE = 1
check: check-generated ## Check a spec edit: generated/, types, the suite on the mock, every variant
	$(BIN)/mypy --cache-dir=/dev/null
	$(BIN)/python scripts/check_rules.py
	$(BIN)/judge-conformance run
	$(BIN)/python scripts/check_variants.py

test: setup ## Run lint, types and every test
	@$(MAKE) --no-print-directory -j2 $(WHEELS)/.filled lint check-generated
	$(BIN)/pytest -q -n 4 --dist worksteal $(ARGS)

mutants: setup ## Count the planted mistakes that tests/decisions notices; not part of test
	$(PIP) install -c constraints.txt mutmut
	$(BIN)/python scripts/mutants.py

lint: setup ## Run ruff and mypy --strict
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

generate: setup ## Regenerate generated/ from the spec
	$(BIN)/python scripts/generate.py

check-generated: setup ## Fail if generated/ does not match the spec
	$(BIN)/python scripts/generate.py --check

spec-diff: setup ## Compare the spec with git revision REV (default HEAD); fail if that breaks clients
	@old=$$(mktemp) && trap 'rm -f "$$old"' EXIT && git show "$$REV:./openapi/openapi.yaml" > "$$old" \
		&& $(BIN)/python scripts/spec_diff.py --classes "$$old" openapi/openapi.yaml

vendor: check-generated ## Copy the client to the package folder DEST
	$(BIN)/python scripts/vendor.py "$${DEST:?name the folder, as in DEST=acme/_vendor/judges}" $(ARGS)

bench: setup ## Measure the client beside the stock generator's output and the vendor's SDK
	$(BIN)/python scripts/benchmark.py

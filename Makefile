PYTHON ?= python3
BIN := .venv/bin

.PHONY: stubs test bench tools clean

# Sets up .venv, and builds the stubs of the bundled headers into build/.
stubs: .venv/installed
	$(BIN)/python -m stubgen build headers/

# Sets up all that the checks need, and runs them.
test: .venv/installed-dev tools
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/pytest -n auto

bench: .venv/installed-dev tools
	.ci/install-packages benchmarks/packages.txt
	$(BIN)/python benchmarks/run.py $(BENCH)

tools:
	.ci/install-packages tests/packages.txt

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

# mypy has a command named stubgen too, so ours is installed after it.
.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --editable '.[dev]'
	$(BIN)/pip install --quiet --no-deps --force-reinstall --editable .
	touch $@

clean:
	rm -rf .venv
	git clean -dfXq build examples

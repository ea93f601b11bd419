PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint benchmark models

demo: .venv/has-core
	$(BIN)/seqbp train corpora/sample.conllu -o .venv/sample.seqbp
	$(BIN)/seqbp evaluate corpora/sample.conllu --folds 5
	$(BIN)/seqbp tag -m .venv/sample.seqbp --text "Time flies like an arrow." --marginals
	@echo "The same sentence, by the bundled English model:"
	$(BIN)/seqbp tag --text "Time flies like an arrow." --marginals

test: .venv/has-test
	$(BIN)/pytest -q -n 2 --dist loadfile

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# These two need SEQBP_DATA: see corpora/README.md.
benchmark: .venv/has-peers
	$(BIN)/python scripts/benchmark.py --write docs/benchmarks.md

models: .venv/has-core
	$(BIN)/python scripts/build_bundled_models.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".[$*]"
	touch $@

PYTHON ?= python3
BIN := .venv/bin
TORCH ?= torch==2.13.0

.PHONY: demo test test-adapters lint benchmark models

demo: .venv/has-core
	$(BIN)/seqbp train corpora/sample.conllu -o .venv/sample.seqbp
	$(BIN)/seqbp evaluate corpora/sample.conllu --folds 5
	$(BIN)/seqbp tag -m .venv/sample.seqbp --text "Time flies like an arrow." --marginals
	@echo "The same sentence, by the bundled English model:"
	$(BIN)/seqbp tag --text "Time flies like an arrow." --marginals

test: .venv/has-test
	$(BIN)/pytest -q -n 2 --dist loadfile

# spaCy, scikit-learn, PyTorch and Dask. It needs SEQBP_DATA and downloads dslim/bert-base-NER; a skip is a failure.
test-adapters: .venv/has-test-adapters
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist loadfile --no-loadscope-reorder tests/integrations/heavy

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

# PyTorch goes in first, so that no extra chooses another build of it.
.venv/has-test-adapters .venv/has-peers: | .venv/has-torch

.venv/has-torch: | $(BIN)/python
	$(BIN)/python -m pip install -q "$(TORCH)"
	touch $@

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".[$*]"
	touch $@

PYTHON ?= python3
BIN := .venv/bin
TORCH ?= torch==2.13.0
OLDEST := .venv/oldest
ENGINE_TESTS := tests/engine tests/jit/test_jit.py tests/jit/test_keys.py tests/graphs/test_exact.py \
	tests/tagging/test_model_files.py::test_a_model_of_each_format_still_gives_its_answers

.PHONY: demo test test-adapters test-oldest-numba test-generic-cpu lint benchmark models

demo: .venv/has-core
	$(BIN)/seqbp train corpora/sample.conllu -o .venv/sample.seqbp
	$(BIN)/seqbp evaluate corpora/sample.conllu --folds 5
	$(BIN)/seqbp tag -m .venv/sample.seqbp --text "Time flies like an arrow." --marginals
	@echo "The same sentence, by the bundled English model:"
	$(BIN)/seqbp tag --text "Time flies like an arrow." --marginals

test: .venv/has-test
	$(BIN)/pytest -q -n 2 --dist loadfile

# spaCy, scikit-learn, PyTorch, Dask and Parquet. It needs SEQBP_DATA, and downloads dslim/bert-base-NER and
# sentence-transformers/all-MiniLM-L6-v2; a skip is a failure.
test-adapters: .venv/has-test-adapters
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist loadfile --no-loadscope-reorder tests/integrations/heavy

test-oldest-numba: $(OLDEST)/has-test
	$(OLDEST)/bin/pytest -q $(ENGINE_TESTS) tests/jit/test_cache.py

# A processor with none of the wide vector instructions.
test-generic-cpu: .venv/has-test
	NUMBA_CPU_NAME=generic $(BIN)/pytest -q $(ENGINE_TESTS)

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

$(OLDEST)/has-test: pyproject.toml
	$(PYTHON) -m venv $(OLDEST)
	$(OLDEST)/bin/python -m pip install -q --no-compile -e ".[test]" "numba==0.62.*"
	touch $@

# PyTorch goes in first, so that no extra chooses another build of it.
.venv/has-test-adapters .venv/has-peers: | .venv/has-torch

.venv/has-torch: | $(BIN)/python
	$(BIN)/python -m pip install -q "$(TORCH)"
	touch $@

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".[$*]"
	touch $@

PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
INSTALLED := .venv/installed
export PATH := $(BIN):$(PATH)

.PHONY: install extras compiled demo lint test test-long test-slow test-portable test-cluster test-latex bench bench-small bench-scale

install: $(INSTALLED)

$(INSTALLED): requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	"$(BIN)/pip" install --quiet --requirement requirements.txt
	"$(BIN)/pip" install --quiet --no-deps --no-build-isolation --editable .
	touch $@

extras: .venv/extras

.venv/extras: requirements-extras.txt $(INSTALLED)
	"$(BIN)/pip" install --quiet --constraint requirements.txt --requirement $<
	touch $@

demo: install
	"$(BIN)/snakemake" --cores 16 --configfile config/demo.yaml

lint: extras
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/snakefmt" --check Snakefile workflow
	"$(BIN)/lint-imports" --no-cache --no-logo
	"$(BIN)/mypy"
	"$(BIN)/mkdocs" build --strict

# Each job is a new process, and would compile the package again if it may not write byte code.
compiled: install
	"$(BIN)/python" -m compileall -q pipeline

# A test that hangs fails after ten minutes, with the stack of each thread.
PYTEST := OMP_NUM_THREADS=1 "$(BIN)/pytest" --numprocesses auto --maxprocesses 8 --dist loadfile \
	-o faulthandler_timeout=600 -o faulthandler_exit_on_timeout=true --max-worker-restart 0

test: lint compiled
	$(PYTEST)

test-long: extras compiled
	$(PYTEST) -m "long and not slow"

test-slow: extras compiled
	"$(BIN)/pytest" -m slow --numprocesses auto --maxprocesses 8

.venv-arm/python: tests/arm/install.sh $(INSTALLED)
	$< $(@D)

test-portable: .venv-arm/python
	"$(BIN)/pytest" -m emulated

test-cluster: install
	"$(BIN)/pytest" -m cluster

test-latex: install
	"$(BIN)/pytest" -m latex

DATA ?= $(SPOOFBENCH_TEST_DATA)

CLIPS ?= 4000
ROUNDS ?= 3

bench: compiled .venv-readers/installed
	$(if $(and $(DATA),$(PEERS)),,$(error Name the folders: make bench DATA=... PEERS=...))
	"$(BIN)/python" benchmarks/sweep.py --data "$(DATA)" --peers "$(PEERS)" \
		--lhotse-python .venv-readers/bin/python --clips $(CLIPS) --rounds $(ROUNDS)

bench-small: compiled
	$(if $(DATA),,$(error Name the folder: make bench-small DATA=...))
	"$(BIN)/python" benchmarks/small_run.py --data "$(DATA)" --rounds $(ROUNDS)

bench-scale: install
	$(if $(DATA),,$(error Name the folder: make bench-scale DATA=...))
	"$(BIN)/python" benchmarks/scale.py --data "$(DATA)"

-include examples/torch/torch.mk
-include tests/readers/readers.mk

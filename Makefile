# The first interpreter on PATH that is new enough. Override with `make PYTHON=...`.
PYTHON ?= $(shell for name in python3 python3.15 python3.14 python3.13 python3.12 python3.11; do \
	$$name -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$name && break; done)
BIN := $(CURDIR)/.venv/bin
INSTALL := "$(BIN)/python" -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
COMPILE := "$(BIN)/python" -m compileall -q app engine keybindings themes widgets
# One more than the cores, since tests also wait for terminals and servers.
WORKERS ?= $(shell expr $$(getconf _NPROCESSORS_ONLN) + 1)
DIR ?= .
LIVE := .cache/live
LLAMA_SERVER ?= $(or $(shell command -v llama-server),$(LIVE)/llama/bin/llama-server)
PEERS := tests/peers/node_modules
NODE_22 := .cache/node/bin

.PHONY: run test test-long test-live peers conformance lint snapshots docs race bench check-samples

run: .venv/installed
	@cd "$(DIR)" && "$(BIN)/piton" $(ARGS)

test: .venv/installed-dev peers
	$(COMPILE)
	env -u PYTHONDONTWRITEBYTECODE "$(BIN)/pytest" -q -n $(WORKERS) --dist worksteal $(ARGS)

test-long: .venv/installed-dev
	PITON_TEST_EFFORT=40 "$(BIN)/pytest" -q tests/engine/test_kills.py
	PITON_TEST_EFFORT=10 $(MAKE) test

test-live: .venv/installed-dev $(LLAMA_SERVER) $(LIVE)/smollm2.gguf
	"$(BIN)/pytest" -q -rs -o addopts=--import-mode=importlib tests/live \
		--llama-server "$(LLAMA_SERVER)" --gguf "$(LIVE)/smollm2.gguf" $(ARGS)

# Without npm, the tests that need these servers are skipped.
peers: $(if $(shell command -v npm),$(PEERS)/installed)

conformance: .venv/installed-dev $(PEERS)/installed $(NODE_22)/node
	PATH="$(BIN):$(CURDIR)/$(NODE_22):$$PATH" sh tests/peers/conformance.sh $(ARGS)

lint: .venv/installed-dev
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/basedpyright"
	"$(BIN)/lint-imports"

snapshots: .venv/installed-dev
	"$(BIN)/pytest" -q -n auto tests/test_snapshots.py tests/engine/context --snapshot-update

docs: .venv/installed-dev
	"$(BIN)/python" -m docs.generate

race: .venv/installed-dev
	$(COMPILE)
	PATH="$(BIN):$$PATH" "$(BIN)/python" -m benchmarks.race $(or $(ARGS),piton claude)

bench: .venv/installed-dev
	$(COMPILE)
	"$(BIN)/python" -m benchmarks.changes
	"$(BIN)/python" -m benchmarks.prompt
	"$(BIN)/python" -m benchmarks.sessions
	"$(BIN)/python" -m benchmarks.scale
	"$(BIN)/python" -m benchmarks.permissions
	"$(BIN)/python" -m benchmarks.sandbox
	"$(BIN)/python" -m benchmarks.extensions
	"$(BIN)/python" -m benchmarks.subagents
	"$(BIN)/python" -m benchmarks.sdk_turns

check-samples: .venv/installed
	"$(BIN)/python" -m tests.check_samples "$(DIR)"

$(PEERS)/installed: tests/peers/package.json
	cd tests/peers && npm install --no-package-lock --ignore-scripts --no-audit --no-fund --loglevel=error
	@touch $@

$(NODE_22)/node:
	micromamba create -y -q -p "$(CURDIR)/.cache/node" -c conda-forge 'nodejs>=22'

$(LIVE)/llama/bin/llama-server:
	micromamba create -y -q -p "$(CURDIR)/$(LIVE)/llama" -c conda-forge 'llama.cpp=*=cpu*'

$(LIVE)/smollm2.gguf: tests/live/make_gguf.py
	$(PYTHON) -m venv "$(LIVE)/tools"
	"$(LIVE)/tools/bin/pip" install --quiet --disable-pip-version-check gguf huggingface-hub ml-dtypes safetensors
	"$(LIVE)/tools/bin/python" $< HuggingFaceTB/SmolLM2-360M-Instruct "$@"

.venv/pyvenv.cfg:
	@test -n "$(PYTHON)" || { echo "Piton needs Python 3.11 or later, and none is on PATH."; exit 1; }
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	$(INSTALL) --editable .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	$(INSTALL) --editable '.[dev]'
	@touch $@ .venv/installed

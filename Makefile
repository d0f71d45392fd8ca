PYTHON ?= python3
BIN := .venv/bin
# A build of torch from PyTorch's own index, such as cpu. PyPI's brings 3 GB of CUDA on Linux.
TORCH ?=
TORCH_SOURCE ?= --index-url https://download.pytorch.org/whl/$(TORCH)

.PHONY: run test test-all lint benchmark browser compiled reference

run: .venv/.app
	$(BIN)/mdcore serve

# The loops are compiled first, so that the two test processes do not both do it.
test: ONLY := -m "not long"
test test-all: browser compiled
	$(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder $(ONLY)

compiled: .venv/.dev
	$(BIN)/python -m mdcore.scenes.warm

lint: .venv/.dev node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo
	npm run --silent lint

reference: .venv/.dev
	$(BIN)/python docs/write_reference.py

benchmark: browser
	$(BIN)/python -m benchmarks

# A Chromium on PATH if there is one; else Debian's where that may be installed; else Playwright's.
browser: .venv/.dev
	@$(BIN)/python -c "from benchmarks.harness import chromium_path as path; exit(not path())" \
	|| { [ "$$(id -u)" = 0 ] && apt-get update -q && apt-get install -y -q chromium-headless-shell; } \
	|| $(BIN)/playwright install chromium

node_modules/.package-lock.json: package-lock.json
	npm ci --no-audit --no-fund

.venv/.torch: requirements.txt
	$(PYTHON) -m venv .venv
	$(if $(TORCH),$(BIN)/python -m pip install $(TORCH_SOURCE) $$(grep '^torch==' requirements.txt))
	touch $@

.venv/.app: pyproject.toml .venv/.torch
	$(BIN)/python -m pip install -r requirements.txt -e .
	touch $@

.venv/.dev: pyproject.toml .venv/.torch
	$(BIN)/python -m pip install -r requirements.txt -e ".[dev]"
	touch $@ .venv/.app

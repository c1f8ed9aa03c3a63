PYTHON ?= $(if $(filter Windows_NT,$(OS)),py,python3)
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: all setup site preview demo test quick lint
.NOTPARALLEL:

all: site demo
	@echo "Open the site: $(CURDIR)/_build/html/index.html"

setup: .venv/installed

.venv/installed: requirements.txt pyproject.toml
	@$(PYTHON) -c "import sys; sys.exit('Python 3.11 or later is needed. Try: make PYTHON=python3.12' if sys.version_info < (3, 11) else 0)"
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -r requirements.txt
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	@echo done > $@

site: setup
	$(BIN)/oobtools build

preview: setup
	$(BIN)/oobtools preview

demo: setup
	$(BIN)/oobtools demo

test: setup
	$(BIN)/python -m pytest -n auto --dist loadscope

quick: setup
	$(BIN)/python -m pytest -n auto --dist loadscope --quick

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	npx --yes @biomejs/biome@2.6.12 lint --error-on-warnings
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

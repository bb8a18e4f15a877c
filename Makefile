PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test check setup qt-libraries

run: setup
	$(BIN)/rangescope

test: setup
	$(BIN)/pytest

check: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

setup: .venv/installed qt-libraries

# TORCH picks the build, as in: make setup TORCH="torch==2.13.0 --index-url https://download.pytorch.org/whl/cpu"
TORCH ?= torch==2.13.0
.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet $(TORCH)
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

# Installs what is missing where that needs no password, and otherwise names it.
qt-libraries: .venv/installed
	@missing=$$($(BIN)/python -m rangescope_app.window.requirements) || exit 1; \
	if [ -z "$$missing" ]; then :; \
	elif [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null; then \
		apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq $$missing fonts-dejavu-core; \
	else \
		echo "Qt lacks system libraries. On Debian or Ubuntu: sudo apt install $$missing" >&2; exit 1; \
	fi

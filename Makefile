PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test check setup qt-libraries

run: .venv/runs qt-libraries
	$(BIN)/rangescope

# Most tests are too small to keep two threads busy, so two processes are quicker.
# A restarted process would only repeat the test that hung it.
test: setup
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --max-worker-restart 0

check: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# For development: the extras and the tools too.
setup: .venv/installed qt-libraries

# TORCH and TORCH_INDEX pick the build of PyTorch. See packaging/prepare.py.
.venv/runs: pyproject.toml
	@$(PYTHON) packaging/prepare.py
	@touch $@

.venv/installed: pyproject.toml
	@$(PYTHON) packaging/prepare.py --dev
	@touch .venv/runs $@

# Installs what is missing where that needs no password, and otherwise names it.
qt-libraries: | $(if $(filter test check setup,$(MAKECMDGOALS)),.venv/installed,.venv/runs)
	@missing=$$($(BIN)/python -m rangescope_app.window.requirements) || exit 1; \
	if [ -z "$$missing" ]; then :; \
	elif [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null; then \
		apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq $$missing fonts-dejavu-core; \
	else \
		echo "Qt lacks system libraries. On Debian or Ubuntu: sudo apt install $$missing" >&2; exit 1; \
	fi

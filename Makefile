IS_RECENT := import sys; sys.exit(sys.version_info < (3, 15))
# The first of these that is recent enough. `make run PYTHON=/path/to/python` names another.
PYTHON ?= $(shell for name in python3.15 python3 python; do $$name -c '$(IS_RECENT)' 2>/dev/null && echo $$name && break; done)
VENV_PYTHON := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)/python
# An install is stale once the project's needs change, or its folder moves.
FINGERPRINT := { pwd; cat pyproject.toml; }

.PHONY: run test check bench venv

run: install-run
	$(VENV_PYTHON) -m streamlit run app.py

# A file's tests share servers, so they stay in one worker. BLAS threads would only fight the other worker.
test: install-dev
	OPENBLAS_NUM_THREADS=1 $(VENV_PYTHON) -m pytest --numprocesses 2 --dist loadfile

check: install-dev node_modules/.package-lock.json
	$(VENV_PYTHON) -m ruff check .
	$(VENV_PYTHON) -m ruff format --check .
	$(VENV_PYTHON) -m mypy
	$(dir $(VENV_PYTHON))lint-imports
	npm run --silent lint

# `make bench ONLY="solvers pages"` runs just those parts.
bench: install-bench
	$(VENV_PYTHON) -m benchmarks $(ONLY)

install-%: venv
	@$(FINGERPRINT) | cmp -s - .venv/installed-$* || { \
		echo "Installing SGD Lab and its libraries into .venv"; \
		$(VENV_PYTHON) -m pip install --quiet -e ".$(if $(filter-out run,$*),[$*])" && $(FINGERPRINT) > .venv/installed-$*; }

venv: | .venv
	@$(VENV_PYTHON) -c 'import pip; $(IS_RECENT)' 2>/dev/null || { \
		echo ".venv is broken, or was made by a Python older than 3.15. Delete that folder, and run make again." >&2; exit 1; }

.venv:
	@"$(PYTHON)" -c '$(IS_RECENT)' 2>/dev/null || { \
		echo "SGD Lab needs Python 3.15 or later. Install it, or name it: make PYTHON=/path/to/python" >&2; exit 1; }
	"$(PYTHON)" -m venv .venv

node_modules/.package-lock.json: package-lock.json
	npm ci --silent

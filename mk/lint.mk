# Formatting and static checks.

LINT_TOOLS := target/lint
SHELL_SCRIPTS = $(shell grep -rlE '^\#!.*\b(ba)?sh$$' .ci packaging scripts tests host/opencl/ti)
PYTHON_FILES = $(shell find . -name target -prune -o -name '*.py' -print)

.PHONY: lint lint-rust lint-shell lint-python

lint: lint-rust lint-shell lint-python ## Check formatting; run clippy, shellcheck, ruff and mypy

lint-rust: setup
	cargo fmt --all --check
	rustfmt --edition 2024 --check examples/rust/{build,src/main}.rs
	RUSTDOCFLAGS=--deny=warnings $(CARGO) doc --no-deps -p sidecore-embed -p sidecore-runtime
	cargo clippy --workspace --all-targets -- --deny warnings
	cargo clippy $(CORTEX_M_FLAGS) -- --deny warnings
	cargo clippy $(C66X_FLAGS) -- --deny warnings

lint-shell:
	@$(INSTALL_PACKAGES) shellcheck
	shellcheck $(SHELL_SCRIPTS)

lint-python: $(LINT_TOOLS)/installed
	$(LINT_TOOLS)/bin/ruff format --no-cache --check .
	$(LINT_TOOLS)/bin/ruff check --no-cache .
	$(if $(PYTHON_FILES),$(LINT_TOOLS)/bin/mypy --strict --ignore-missing-imports \
		--cache-dir $(LINT_TOOLS)/cache $(PYTHON_FILES))

$(LINT_TOOLS)/installed: .ci/requirements.txt
	@$(INSTALL_PACKAGES) python3-venv
	@echo "Installing ruff and mypy into $(@D)"
	@/usr/bin/python3 -m venv --clear $(@D)
	@$(@D)/bin/python -m pip install --quiet --requirement $<
	@touch $@

# The project's own tests. Other fragments add the outside suites to `test-full`.

.PHONY: test test-full

test: setup ## Run the project's own tests
	cargo test --release --workspace

test-full:: test ## Run those, then the slow outside suites

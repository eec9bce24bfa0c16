# The project's own tests.

TEST_PACKAGES := clinfo cmake device-tree-compiler pocl-opencl-icd python3-pyopencl qemu-system-arm

.PHONY: test-packages test

test-packages: client-packages
	@$(INSTALL_PACKAGES) $(TEST_PACKAGES)

test: stage examples test-packages ## Run the project's own tests; ONLY=TEXT picks some by name
	$(CARGO) test --release --workspace --no-fail-fast -- $(ONLY)

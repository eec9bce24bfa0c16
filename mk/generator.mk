# Generated C66x code against GCC's: its test suite, its objects, its disassembler and its speed.

.PHONY: test-generator bench-functions

test-full:: test-generator

bench:: bench-functions

test-generator: stage tic6x-toolchain ## Check generated code against GCC; ONLY=torture, calls or listings
	@$(INSTALL_PACKAGES) lib32gcc-12-dev libc6-dev-i386
	SIDECORE_TIC6X="$(TIC6X)" $(CARGO) test --release --workspace --test outside -- \
		generated::$(ONLY)

bench-functions: stage tic6x-toolchain ## Count the cycles of C functions beside GCC's
	@"$(OUT)/release/sidecore-bench" functions --tic6x "$(TIC6X)" --clocl "$(STAGE)/bin/clocl"

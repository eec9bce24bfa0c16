# The C66x simulator's outside suites and benchmark.

TIC6X := $(DOWNLOADS)/tic6x-elf
TIC6X_PACKAGES := binutils-source bison build-essential flex gcc-12-source libgmp-dev libmpc-dev \
	libmpfr-dev newlib-source xz-utils

.PHONY: tic6x-toolchain test-simulator bench-simulator

test-full:: test-simulator

bench:: bench-simulator

tic6x-toolchain:
	@$(INSTALL_PACKAGES) $(TIC6X_PACKAGES)
	@scripts/build-tic6x-toolchain "$(TIC6X)"

test-simulator: setup tic6x-toolchain ## Check the simulator against GCC, objdump and SIDECORE_DSPLIB
	SIDECORE_TIC6X="$(TIC6X)" $(CARGO) test --release -p sidecore-c66x-sim --test outside -- \
		--skip generated:: $(ONLY)

bench-simulator: setup ## Measure the simulator's speed
	$(CARGO) bench -p sidecore-c66x-sim --bench speed -- $(ONLY)

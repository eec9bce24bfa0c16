# Other people's test suites. Other fragments may add theirs to `test-full`.

PIGLIT := $(DOWNLOADS)/piglit
# $(call piglit,DEVICE,FLAGS)
piglit = $(ON_STAGE) SIDECORE_DEVICE=$(1) /usr/bin/python3 tests/piglit/run.py \
	"$(PIGLIT)" target/piglit/$(1) --only '$(ONLY)' $(2)

.PHONY: test-full piglit-files piglit-cpu piglit-qemu piglit-c66x clpeak

test-full:: test piglit-cpu piglit-qemu piglit-c66x clpeak ## Run the tests, then the slow outside suites

piglit-files: test-packages
	@$(INSTALL_PACKAGES) libegl1 libwaffle-1-0
	@tests/piglit/fetch "$(PIGLIT)"

piglit-cpu: stage piglit-files ## Run piglit's OpenCL tests on cpu; ONLY=PATTERN picks some
	$(call piglit,cpu)

piglit-qemu: stage piglit-files ## Run them on qemu, but only a third of the generated ones
	$(call piglit,qemu,--stride 3)

piglit-c66x: stage piglit-files ## Run them on c66x
	$(call piglit,c66x)

# clpeak succeeds even when a measurement fails, so its report is checked too.
clpeak: stage ## Run clpeak on cpu
	@$(INSTALL_PACKAGES) clpeak
	$(ON_STAGE) SIDECORE_DEVICE=cpu clpeak 2>&1 | tee target/clpeak.log
	@grep -q 'Kernel launch latency' target/clpeak.log
	@! grep -E 'Tests skipped|\(-[0-9]+\)' target/clpeak.log

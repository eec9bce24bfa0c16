# The firmware images. rustc and clocl run on the building machine, whatever TARGET is.

# A folder of images that were built earlier, such as an installation's share/sidecore/firmware.
PREBUILT_FIRMWARE ?=

CORTEX_M_FLAGS := -p sidecore-cortex-m --features image --target $(FIRMWARE_TARGET)
C66X_FLAGS := -p sidecore-c66x-firmware --target $(FIRMWARE_TARGET)
CLOCL := $(OUT)/release/clocl
C66X_BITCODE := $(abspath $(OUT))/c66x/monitor.bc
FIRMWARE := $(or $(PREBUILT_FIRMWARE),$(OUT)/firmware)
C66X_IMAGES := $(patsubst boards/%.toml,$(OUT)/firmware/sidecore-%.xe66,$(wildcard boards/*.toml))

.PHONY: firmware

ifeq ($(PREBUILT_FIRMWARE),)
firmware: native-programs ## Build the firmware for every device and board
	@mkdir -p "$(dir $(C66X_BITCODE))" "$(FIRMWARE)"
	$(CARGO) build --release $(CORTEX_M_FLAGS)
	@$(INSTALL_DATA) "$(OUT)/$(FIRMWARE_TARGET)/release/sidecore-cortex-m" "$(FIRMWARE)/cortex-m.elf"
	$(CARGO) rustc --profile c66x $(C66X_FLAGS) --crate-type staticlib -- --emit=llvm-bc="$(C66X_BITCODE)"
	@$(MAKE) --silent $(C66X_IMAGES) $(OUT)/firmware/self-test.out $(OUT)/firmware/built-in-kernels.out
endif

$(OUT)/c66x/monitor.o: $(OUT)/c66x/monitor.bc $(CLOCL)
	$(CLOCL) --bare $< -o $@

$(OUT)/firmware/sidecore-%.xe66: $(OUT)/c66x/monitor.o dsp-firmware/ports/c66x/start.s boards/%.toml \
		$(wildcard linker-scripts/*.ld)
	$(CLOCL) --executable --firmware --board boards/$*.toml $(wordlist 1,2,$^) -o $@ \
		--script linker-scripts/$(if $(filter am57%,$*),am57x,keystone).ld

$(OUT)/firmware/self-test.out: host/cli/src/doctor/self_test.cl $(CLOCL)
	$(CLOCL) --device c66x $< -o $@

$(OUT)/firmware/built-in-kernels.out: host/runtime/src/program/built_in.cl $(CLOCL)
	$(CLOCL) --device c66x $< -o $@

.PHONY: bench-firmware test-boards

bench:: bench-firmware

bench-firmware: stage ## Count the C66x firmware's cycles from doorbell to reply
	$(CARGO) bench --workspace --bench doorbell

test-full:: test-boards

test-boards: stage examples test-packages ## Run the end-to-end tests on c66x with one and eight cores
	SIDECORE_TEST_DEVICES=c66x@am571x,c66x@k2h $(CARGO) test --release --workspace --test end-to-end -- $(ONLY)

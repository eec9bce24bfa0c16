# Building and installing.

PREFIX ?= /usr/local
# A Rust target to cross-compile for, such as armv7-unknown-linux-gnueabihf.
TARGET ?=

BUILD_PACKAGES := build-essential clang-22 libclc-22 llvm-22-dev libzstd-dev zlib1g-dev
FIRMWARE_FLAGS := -p sidecore-cortex-m --features image --target $(FIRMWARE_TARGET)

# The ICD file names the library by an absolute path.
ABSOLUTE_PREFIX = $(shell realpath --canonicalize-missing --no-symlinks "$(PREFIX)")
DESTINATION = $(DESTDIR)$(ABSOLUTE_PREFIX)
INSTALL_PROGRAM := install -D --compare --mode=755
INSTALL_DATA := install -D --compare --mode=644

.PHONY: setup build programs firmware install stage clean

setup: ## Install the packages and the Rust toolchain that building needs
	@scripts/install-packages $(BUILD_PACKAGES)
	@scripts/install-rust $(FIRMWARE_TARGET) $(TARGET)

build: programs firmware ## Build the tools, the library and the firmware

ifeq ($(TARGET),)
PROGRAMS := sidecore clocl
BUILT := $(OUT)/release

# The whole workspace, so that Cargo picks the same features as it does for the tests.
programs: setup
	cargo build --release --workspace
else
PROGRAMS := sidecore
BUILT := $(OUT)/$(TARGET)/release
GNU_TRIPLE := $(subst armv7-,arm-,$(subst -unknown,,$(TARGET)))

programs: setup
	@scripts/install-packages gcc-$(subst _,-,$(GNU_TRIPLE)) \
		libc6-dev-$$(dpkg-architecture -t $(GNU_TRIPLE) -q DEB_HOST_ARCH 2>/dev/null)-cross
	@echo "Leaving out clocl, which would need LLVM for $(TARGET): compile kernels on this machine."
	cargo build --release -p sidecore-cli -p sidecore-opencl --target $(TARGET) \
		--config 'target.$(TARGET).linker="$(GNU_TRIPLE)-gcc"'
endif

firmware: programs
	cargo build --release $(FIRMWARE_FLAGS)

install:: build ## Install under PREFIX (default /usr/local); honours DESTDIR and TARGET
	@$(INSTALL_PROGRAM) -t "$(DESTINATION)/bin" $(PROGRAMS:%="$(BUILT)/%")
	@$(INSTALL_PROGRAM) -t "$(DESTINATION)/lib" "$(BUILT)/libsidecore.so"
	@$(INSTALL_DATA) "$(OUT)/$(FIRMWARE_TARGET)/release/sidecore-cortex-m" \
		"$(DESTINATION)/share/sidecore/firmware/cortex-m.elf"
	@install -d "$(DESTINATION)"/{etc/OpenCL/vendors,include}
	@cp -R boards "$(DESTINATION)/share/sidecore/"
	@echo "$(ABSOLUTE_PREFIX)/lib/libsidecore.so" >"$(DESTINATION)/etc/OpenCL/vendors/sidecore.icd"
	@echo "Installed in $(DESTINATION)"

stage: ## Install under target/stage
	@$(MAKE) install PREFIX="$(STAGE)" DESTDIR= TARGET=

clean: ## Remove everything that was built
	rm -rf target

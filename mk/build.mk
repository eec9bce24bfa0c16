# Building and installing.

PREFIX ?= /usr/local
# A Rust target to cross-compile for, such as armv7-unknown-linux-gnueabihf.
TARGET ?=
# With TARGET: where its C library is, unless CC knows.
SYSROOT ?=

BUILD_PACKAGES := build-essential clang-22 libclang-22-dev libclc-22 llvm-22-dev libzstd-dev zlib1g-dev
COMMA := ,
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)

# In a cross build these describe the target, but Cargo would also build its own tools with them.
ifneq ($(TARGET),)
CARGO := env -u CC -u CXX -u AR -u CFLAGS -u CXXFLAGS $(CARGO)
endif

# The ICD file names the library by an absolute path.
ABSOLUTE_PREFIX = $(shell realpath --canonicalize-missing --no-symlinks "$(PREFIX)")
DESTINATION = $(DESTDIR)$(ABSOLUTE_PREFIX)
INSTALL_PROGRAM := install -D --compare --mode=755
INSTALL_DATA := install -D --compare --mode=644
INSTALL_FIRMWARE = $(INSTALL_DATA) -t "$(DESTINATION)/share/sidecore/firmware" "$(FIRMWARE)"/*

.PHONY: setup build programs native-programs cross-setup cross-example cross-test install install-firmware stage clean

setup: ## Install the packages and the Rust toolchain that building needs
	@$(INSTALL_PACKAGES) $(BUILD_PACKAGES)
	@$(if $(OFFLINE),,scripts/install-rust $(FIRMWARE_TARGET))

build: programs firmware ## Build the tools, the library and the firmware

# The whole workspace, so that Cargo picks the same features as it does for the tests.
native-programs: setup
	$(CARGO) build --release --workspace

ifeq ($(TARGET),)
PROGRAMS := sidecore clocl
BUILT := $(OUT)/release

programs: native-programs
else
PROGRAMS := sidecore
BUILT := $(OUT)/$(TARGET)/release
GNU_TRIPLE := $(subst armv7-,arm-,$(subst -unknown,,$(TARGET)))
DEBIAN_ARCH = $(shell dpkg-architecture -t $(GNU_TRIPLE) -q DEB_HOST_ARCH 2>/dev/null)
HAS_OWN_CC := $(filter-out default,$(origin CC))
CROSS_CC := $(if $(HAS_OWN_CC),$(CC),$(GNU_TRIPLE)-gcc) $(if $(SYSROOT),--sysroot=$(SYSROOT))
LINK_FLAGS := $(patsubst %,"-Clink-arg=%"$(COMMA),$(wordlist 2,999,$(CROSS_CC)) $(LDFLAGS))
CROSS_FLAGS := --release --target $(TARGET) --config 'target.$(TARGET).linker="$(firstword $(CROSS_CC))"' \
	--config 'target.$(TARGET).rustflags=[$(LINK_FLAGS)]'

cross-setup:
	@$(if $(HAS_OWN_CC),,$(INSTALL_PACKAGES) gcc-$(subst _,-,$(GNU_TRIPLE)) libc6-dev-$(DEBIAN_ARCH)-cross)
	@$(if $(OFFLINE),,scripts/install-rust $(TARGET))

programs: cross-setup
	@echo "Leaving out clocl, which needs LLVM for $(TARGET): 'make install-compiler' adds it."
	$(CARGO) build $(CROSS_FLAGS) -p sidecore-cli -p sidecore-opencl

# With the workspace's versions of crates, so that it shares their builds.
cross-example: cross-setup
	@cp Cargo.lock examples/rust
	$(CARGO) build $(CROSS_FLAGS) --manifest-path examples/rust/Cargo.toml --target-dir "$(OUT)"

# RUNNER starts a program of TARGET. The compiler and the simulator that it uses are this machine's.
cross-test:
	$(CARGO) test $(CROSS_FLAGS) --config 'target.$(TARGET).runner="$(RUNNER)"' --tests \
		$(patsubst %,-p sidecore-%,abi board device image monitor runtime) -- $(ONLY)
endif

install:: build ## Install under PREFIX (default /usr/local); honours DESTDIR and TARGET
	@$(INSTALL_PROGRAM) -t "$(DESTINATION)/bin" $(PROGRAMS:%="$(BUILT)/%")
	@$(INSTALL_PROGRAM) -t "$(DESTINATION)/lib" "$(BUILT)/libsidecore.so"
	@$(INSTALL_FIRMWARE)
	@$(INSTALL_DATA) -t "$(DESTINATION)/share/sidecore" packaging/90-sidecore.rules
	@install -d "$(DESTINATION)"/{etc/OpenCL/vendors,include}
	@cp -R boards "$(DESTINATION)/share/sidecore/"
	@echo "$(ABSOLUTE_PREFIX)/lib/libsidecore.so" >"$(DESTINATION)/etc/OpenCL/vendors/sidecore.icd"
	@echo "Installed in $(DESTINATION)"

install-firmware: firmware ## Install only the firmware under PREFIX, which `cargo install` leaves out
	@$(INSTALL_FIRMWARE)

stage: ## Install under target/stage
	@$(MAKE) install PREFIX="$(STAGE)" DESTDIR= TARGET=

clean: ## Remove everything that was built
	rm -rf target

# The `board` device under a real Arm Linux kernel, and the runtime's tests on Arm.

ARMHF := armv7-unknown-linux-gnueabihf
ARMHF_DEBIAN := $(DOWNLOADS)/armhf
ARMHF_STAGE := $(CURDIR)/target/stage-armhf
# With the path of u-dma-buf.ko, built for that kernel, the guest uses it as an ordinary user.
UDMABUF ?=

.PHONY: stage-armhf test-linux test-armhf test-armhf-compiler

test-full:: test-linux test-armhf test-armhf-compiler

stage-armhf: stage
	@$(MAKE) install TARGET=$(ARMHF) PREBUILT_FIRMWARE="$(FIRMWARE)" PREFIX=/usr/local DESTDIR="$(ARMHF_STAGE)"
	@$(MAKE) cross-example TARGET=$(ARMHF)
	@$(INSTALL_PROGRAM) "$(OUT)/$(ARMHF)/release/scale" "$(ARMHF_STAGE)/bin/scale-rust"

test-linux: stage-armhf client-packages ## Run the board device under Debian's armhf kernel in QEMU
	@$(INSTALL_PACKAGES) cpio device-tree-compiler libelf1 qemu-system-arm
	@tests/linux/fetch "$(ARMHF_DEBIAN)"
	@tests/linux/build-guest "$(ARMHF_DEBIAN)" "$(STAGE)" "$(ARMHF_STAGE)" target/guest $(UDMABUF)
	"$(OUT)/release/sidecore-linux-test" target/guest

test-armhf: stage-armhf ## Run the runtime's tests, built for armhf, under qemu-arm
	@$(INSTALL_PACKAGES) qemu-user
	@$(MAKE) cross-test TARGET=$(ARMHF) RUNNER="qemu-arm -L /usr/arm-linux-gnueabihf"

test-armhf-compiler: stage ## Compile kernels with the armhf clocl under qemu-arm, and run them
	@$(INSTALL_PACKAGES) qemu-user
	@$(MAKE) install-compiler TARGET=$(ARMHF) PREFIX=/usr/local DESTDIR="$(ARMHF_STAGE)-compiler"
	tests/linux/compile-on-arm "$(STAGE)" "$(ARMHF_STAGE)-compiler/usr/local"

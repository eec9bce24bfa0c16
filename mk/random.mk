# Random kernels, compared between Sidecore's devices and a peer.

SEED ?= 0
KERNELS ?= 50
RANDOM_DEVICES ?= c66x,cpu
# The peer's ICD file, and its build options.
RANDOM_PEER ?= /etc/OpenCL/vendors/pocl.icd
RANDOM_PEER_OPTIONS ?=
RANDOM_FOLDER := $(CURDIR)/target/random-kernels

.PHONY: test-random

ifeq ($(ONLY),)
test: test-random
endif

test-random: stage test-packages ## Compare KERNELS random kernels, from SEED on, with a peer
	@rm -rf "$(RANDOM_FOLDER)"
	@install -D -t "$(RANDOM_FOLDER)/vendors" "$(STAGE)"/etc/OpenCL/vendors/*.icd "$(RANDOM_PEER)"
	OCL_ICD_VENDORS="$(RANDOM_FOLDER)/vendors" SIDECORE_DEVICE=$(RANDOM_DEVICES) \
		SIDECORE_CACHE_DIR="$(RANDOM_FOLDER)/cache" POCL_CACHE_DIR="$(RANDOM_FOLDER)/cache" \
		"$(OUT)/release/random-kernels" --seed $(SEED) --count $(KERNELS) \
		--devices $$(($$(tr , ' ' <<<$(RANDOM_DEVICES) | wc -w) + 1)) \
		--peer-options '$(RANDOM_PEER_OPTIONS)' --failures "$(RANDOM_FOLDER)" $(RANDOM_FLAGS)

# The programs in examples/.

CLIENT_PACKAGES := build-essential ocl-icd-opencl-dev opencl-c-headers
EXAMPLES := $(patsubst %.c,target/%,$(wildcard examples/*.c))

.PHONY: examples client-packages run

examples: $(EXAMPLES)

client-packages:
	@$(INSTALL_PACKAGES) $(CLIENT_PACKAGES)

target/examples/%: examples/%.c | client-packages
	@mkdir -p $(@D)
	$(CC) -O2 -Wall -Wextra $(CFLAGS) $< -o $@ -lOpenCL -lm

run: stage examples ## Offload a spectrogram, check it and draw it; SIDECORE_DEVICE picks where
	@$(if $(findstring qemu,$(SIDECORE_DEVICE)),$(INSTALL_PACKAGES) qemu-system-arm)
	@$(ON_STAGE) target/examples/spectrogram examples/spectrogram.cl

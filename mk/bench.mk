# The benchmarks. Other fragments may add theirs to `bench`.

PEERS ?= $(DOWNLOADS)/peers
ROUNDS ?= 3
CONTESTANTS = --rounds $(ROUNDS) \
	--sidecore "$(STAGE)/etc/OpenCL/vendors/sidecore.icd" \
	--pocl "$(PEERS)/etc/OpenCL/vendors/pocl.icd" \
	--intel "$(PEERS)/etc/OpenCL/vendors/intel-ocl-cpu.icd"

.PHONY: bench peers bench-peers bench-kernels

bench:: bench-peers bench-kernels ## Run the benchmarks

peers: client-packages
	@scripts/conda-environment "$(PEERS)" pocl-cpu=7.1 intel-opencl-rt=2025.3

bench-peers: stage peers test-packages ## Time cpu beside PoCL and Intel; ONLY="NAME..." picks rows
	@"$(OUT)/release/sidecore-bench" compare $(CONTESTANTS) $(ONLY)

bench-kernels: stage peers tic6x-toolchain ## Time ordinary kernels; ONLY="c66x tuning" picks tables, sets, kernels
	@$(INSTALL_PACKAGES) oclgrind
	@"$(OUT)/release/sidecore-bench" kernels $(CONTESTANTS) --tic6x "$(TIC6X)" \
		--clocl "$(STAGE)/bin/clocl" $(if $(SIDECORE_DSPLIB),--dsplib "$(SIDECORE_DSPLIB)") $(ONLY)

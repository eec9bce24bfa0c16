# The benchmarks. Other fragments may add theirs to `bench`.

PEERS ?= $(DOWNLOADS)/peers
ROUNDS ?= 5

.PHONY: bench bench-peers

bench:: bench-peers ## Run the benchmarks

bench-peers: stage client-packages ## Time cpu beside PoCL and Intel; ONLY="NAME..." picks rows
	@scripts/conda-environment "$(PEERS)" pocl-cpu=7.1 intel-opencl-rt=2025.3
	@"$(OUT)/release/sidecore-bench" compare --rounds $(ROUNDS) \
		--sidecore "$(STAGE)/etc/OpenCL/vendors/sidecore.icd" \
		--pocl "$(PEERS)/etc/OpenCL/vendors/pocl.icd" \
		--intel "$(PEERS)/etc/OpenCL/vendors/intel-ocl-cpu.icd" $(ONLY)

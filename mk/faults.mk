# Fuzzing, soaking, and latency under load. `make test` has a short, seeded part of the fuzzing.

FUZZ_SECONDS ?= 60
SOAK_DEVICE ?= cpu
STREAM_SECONDS ?= 600

.PHONY: fuzz soak bench-stream

test-full:: fuzz soak

fuzz: stage ## Fuzz each parser and ring for FUZZ_SECONDS; FUZZ_CORPUS=FOLDER adds samples
	FUZZ_SECONDS=$(FUZZ_SECONDS) $(CARGO) test --profile fuzz --no-fail-fast --lib --test parsers --test mailbox \
		-p sidecore-fuzz -p sidecore-device -p sidecore-runtime -- --nocapture fuzz_$(ONLY)
	FUZZ_SECONDS=$(FUZZ_SECONDS) $(CARGO) test --release --workspace --test firmware -- --nocapture fuzz_$(ONLY)

soak: stage client-packages ## Run ten million launches and a thousand faults from eight threads
	$(ON_STAGE) SIDECORE_DEVICE=$(SOAK_DEVICE) SIDECORE_LOG=off "$(OUT)/release/soak" $(SOAK_FLAGS)

bench-stream: stage peers ## Time blocks of audio under load, beside PoCL and Intel
	@"$(OUT)/release/sidecore-bench" stream $(CONTESTANTS) --seconds $(STREAM_SECONDS) $(if $(LOAD),--load $(LOAD))

# make fuzz      runs each libFuzzer target for FUZZ_SECONDS; `make fuzz-spec` runs one
# make seeds     gives each target its seeds once, without libFuzzer; part of `make unit`
#
# A target is tests/fuzz/fuzz_NAME.c. It starts from seeds/NAME, and uses NAME.dict if there is
# one. What it learns, its log and any input that fails are kept in $(BUILD)/fuzz/NAME.

FUZZ_PACKAGES := clang libclang-rt-dev
FUZZ_CC ?= clang
FUZZ_SECONDS ?= 600
FUZZ_JOBS ?= $(JOBS)

FUZZ_NAMES := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_RUNS := $(FUZZ_NAMES:%=fuzz-%)
FUZZED_SOURCES := reconciler/audit/message.c \
	$(wildcard $(patsubst %,reconciler/%/*.c,base net supervision spec/* identity model source compose))

EGRESS_PARSERS := $(patsubst %,reconciler/helpers/egress/%.c, \
	destination request rules)
FORWARDER_PARSERS := reconciler/helpers/forwarder/exchange.c
FILES_PARSERS := reconciler/helpers/files/request.c
GATEWAY_PARSERS := $(patsubst %,reconciler/helpers/gateway/%.c,mask target)

.PHONY: fuzz fuzzers seeds $(FUZZ_RUNS)

$(BUILD)/fuzzed/%.o: %.c | toolchain
	@mkdir -p $(@D)
	$(FUZZ_CC) $(LANGUAGE) $(CPPFLAGS) -g $(SANITIZE) -fsanitize=fuzzer-no-link -MMD -MP \
		-c $< -o $@

$(BUILD)/fuzzed/parsers.a: $(call objects,fuzzed,$(FUZZED_SOURCES))
	$(RM) $@ && $(AR) qcs $@ $^

$(BUILD)/fuzz/egress/fuzzer $(BUILD)/fuzz/proxy/fuzzer: $(call objects,fuzzed,$(EGRESS_PARSERS))
$(BUILD)/fuzz/exchange/fuzzer: $(call objects,fuzzed,$(FORWARDER_PARSERS))
$(BUILD)/fuzz/files/fuzzer: $(call objects,fuzzed,$(FILES_PARSERS))
$(BUILD)/fuzz/gateway/fuzzer: $(call objects,fuzzed,$(GATEWAY_PARSERS))

$(BUILD)/fuzz/%/fuzzer: $(BUILD)/fuzzed/tests/fuzz/fuzz_%.o $(BUILD)/fuzzed/parsers.a
	@mkdir -p $(@D)/corpus
	$(FUZZ_CC) $(SANITIZE) -fsanitize=fuzzer $(filter %.o,$^) $(filter %.a,$^) $(LIBS) -o $@

fuzzers: $(FUZZ_NAMES:%=$(BUILD)/fuzz/%/fuzzer)

$(FUZZ_RUNS): fuzz-%: $(BUILD)/fuzz/%/fuzzer
	@$< -max_total_time=$(FUZZ_SECONDS) -timeout=60 -artifact_prefix=$(<D)/ \
		$(addprefix -dict=,$(wildcard tests/fuzz/$*.dict)) \
		$(<D)/corpus tests/fuzz/seeds/$* >$(<D)/log 2>&1 || { tail -n 60 $(<D)/log; exit 1; }
	@echo "$*: $$(tail -n 1 $(<D)/log)"

fuzz:
	@tests/install-packages.sh $(PACKAGES) $(FUZZ_PACKAGES)
	@$(MAKE) $(THEN) fuzzers
	@$(MAKE) $(THEN) --jobs=$(FUZZ_JOBS) --keep-going $(FUZZ_RUNS)

$(BUILD)/replay/egress $(BUILD)/replay/proxy: $(call objects,sanitized,$(EGRESS_PARSERS))
$(BUILD)/replay/exchange: $(call objects,sanitized,$(FORWARDER_PARSERS))
$(BUILD)/replay/files: $(call objects,sanitized,$(FILES_PARSERS))
$(BUILD)/replay/gateway: $(call objects,sanitized,$(GATEWAY_PARSERS))

$(BUILD)/replay/%: $(call objects,sanitized,tests/fuzz/fuzz_%.c tests/fuzz/replay.c) \
		$(BUILD)/sanitized/core.a
	@mkdir -p $(@D)
	$(CC) $(SANITIZE) $(filter %.o,$^) $(filter %.a,$^) $(LIBS) -o $@

seeds: $(FUZZ_NAMES:%=$(BUILD)/replay/%)
	@set -e; for name in $(FUZZ_NAMES); do $(BUILD)/replay/$$name tests/fuzz/seeds/$$name/*; done

unit: seeds
test-programs: $(FUZZ_NAMES:%=$(BUILD)/replay/%)

# make fuzzers   build the libFuzzer programs that scripts/fuzz runs

FUZZ_FLAGS   := $(SANITIZERS) -gline-tables-only
FUZZERS      := $(patsubst tests/%.c,$(BUILD)/%,$(wildcard tests/fuzz/*_fuzzer.c))
# No file reaches the code that deals with a live kernel or a terminal, so it is linked as it is.
UNFUZZED     := $(filter user/capture/% user/engine/live/% user/engine/recorder/% \
                         user/snapshot/% user/top/% user/format/html/%,$(SOURCES))
FUZZED       := $(filter-out $(UNFUZZED) user/cli/main.c,$(SOURCES)) \
                $(filter-out %_fuzzer.c,$(wildcard tests/fuzz/*.c))
FUZZ_OBJECTS := $(FUZZED:%.c=$(BUILD)/fuzzed/%.o) $(UNFUZZED:%.c=$(BUILD)/%.o)

.PHONY: fuzzers
fuzzers: $(FUZZERS) $(BUILD)/fuzz/small_eh_frame.so $(BUILD)/fuzz/small_debug_frame.so

$(BUILD)/fuzzed/%.o: %.c
	$(call say,CC,$<)
	@mkdir -p $(@D)
	$(Q)$(CLANG) $(USER_FLAGS) $(FUZZ_FLAGS) -fsanitize=fuzzer-no-link -MMD -MP -c $< -o $@

$(BUILD)/fuzz/%_fuzzer: $(BUILD)/fuzzed/tests/fuzz/%_fuzzer.o $(FUZZ_OBJECTS)
	@mkdir -p $(@D)
	$(Q)$(CLANG) $(FUZZ_FLAGS) -fsanitize=fuzzer $^ $(LDLIBS) -o $@

# Seeds for the unwinder, without the padding that would swallow most mutations.
SMALL_FLAGS_debug_frame := -g1 -fno-asynchronous-unwind-tables -Wl,--compress-debug-sections=zlib

$(BUILD)/fuzz/small_%.so: tests/fixtures/calls.c
	@mkdir -p $(@D)
	$(Q)$(CC) -D_GNU_SOURCE -O2 -fPIC -shared -nostartfiles $(SMALL_FLAGS_$*) \
		-Wl,--build-id,-z,noseparate-code,-z,norelro,-z,max-page-size=16 $< -o $@

# make bench-programs   build the workloads of scripts/bench

.PHONY: bench-programs
bench-programs: $(patsubst tests/%.c,$(BUILD)/%,$(wildcard tests/bench/*.c))

$(BUILD)/bench/%: tests/bench/%.c $(BUILD)/tests/workloads/support/steps.o
	$(call say,CC,$<)
	@mkdir -p $(@D)
	$(Q)$(CC) -std=gnu11 $(WORKLOAD_FLAGS) $(WORKLOAD_LINK)

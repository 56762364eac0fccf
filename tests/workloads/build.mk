# make workloads   build the programs that the live tests trace
#
# Each NAME.c or NAME.cc here becomes build/workloads/NAME, linked with the code in support/. One
# that needs more flags or libraries says so in a line of its own:  /* build: -O0 -luring */

WORKLOAD_SOURCES := $(wildcard tests/workloads/*.c tests/workloads/*.cc tests/workloads/*.go)
WORKLOAD_SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/workloads/support/*.c))
WORKLOAD_FLAGS   := -D_GNU_SOURCE -Itests/workloads -O2 -g -pthread $(WARNINGS) -MMD -MP
# Lazy binding would fault pages in at the first call of each function.
WORKLOAD_LINK     = $< $(WORKLOAD_SUPPORT) -Wl,-z,now -o $@ \
                    $(shell sed -n 's|^/\* build: \(.*\) \*/$$|\1|p' $<)

.PHONY: workloads
workloads: $(addprefix $(BUILD)/workloads/,$(basename $(notdir $(WORKLOAD_SOURCES))))

$(BUILD)/tests/workloads/support/%.o: tests/workloads/support/%.c
	$(call say,CC,$<)
	@mkdir -p $(@D)
	$(Q)$(CC) -std=gnu11 $(WORKLOAD_FLAGS) -c $< -o $@

$(BUILD)/workloads/%: tests/workloads/%.c $(WORKLOAD_SUPPORT)
	$(call say,CC,$<)
	@mkdir -p $(@D)
	$(Q)$(CC) -std=gnu11 $(WORKLOAD_FLAGS) $(WORKLOAD_LINK)

$(BUILD)/workloads/%: tests/workloads/%.cc $(WORKLOAD_SUPPORT)
	$(call say,CXX,$<)
	@mkdir -p $(@D)
	$(Q)$(CXX) $(WORKLOAD_FLAGS) $(WORKLOAD_LINK)

ifeq ($(ARCH),x86_64)
HEAP_BUILDS := $(addprefix $(BUILD)/workloads/heaps_,static musl musl_static)
workloads: $(HEAP_BUILDS) $(BUILD)/workloads/i386_calls_32 $(BUILD)/workloads/i386_calls_64

$(HEAP_BUILDS): tests/workloads/heaps.c tests/workloads/support/steps.c
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(if $(findstring _musl,$(@F)),musl-gcc,$(CC)) $(if $(findstring _static,$(@F)),-static) \
		$(filter-out -M%,$(WORKLOAD_FLAGS)) -fno-builtin $(filter %.c,$^) -o $@

$(BUILD)/workloads/i386_calls_%: tests/workloads/i386/calls.c
	$(call say,CC,$<)
	@mkdir -p $(@D)
	$(Q)$(CC) -m$* -O1 $(WARNINGS) -fno-pie -fno-stack-protector -static -nostdlib \
		-idirafter $(ARCH_HEADERS) -e run $< -o $@
endif

$(BUILD)/workloads/%: tests/workloads/%.go
	$(call say,GO,$<)
	$(Q)CGO_ENABLED=0 GOCACHE=$(abspath $(BUILD))/go-cache go build -o $@ $<

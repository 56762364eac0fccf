# Each *_test.c is a cmocka program. Every other .c file here is support code that any may use.

UNIT_SOURCES := $(sort $(shell find tests/unit -name '*.c'))
UNIT_TESTS   := $(patsubst %.c,$(BUILD)/%,$(filter %_test.c,$(UNIT_SOURCES)))
UNIT_PICKED  := $(foreach test,$(UNIT_TESTS),$(if $(findstring $(or $(ONLY),_test),$(test)),$(test)))
UNIT_LIBRARY := $(filter-out %_test.c user/cli/main.c,$(SOURCES) $(UNIT_SOURCES))

.PHONY: unit unit-programs
unit-programs: $(UNIT_PICKED)
unit: $(UNIT_PICKED)
	@status=0; for test in $^; do $$test || status=1; done; exit $$status

$(BUILD)/sanitized/%.o: %.c
	$(call say,CC,$<)
	@mkdir -p $(@D)
	$(Q)$(CC) $(USER_FLAGS) -Itests/unit $(SANITIZERS) -MMD -MP -c $< -o $@

$(BUILD)/sanitized/libvmbpf.a: $(UNIT_LIBRARY:%.c=$(BUILD)/sanitized/%.o)
	@rm -f $@
	$(Q)$(AR) qcsT $@ $^

$(BUILD)/tests/unit/%_test: $(BUILD)/sanitized/tests/unit/%_test.o $(BUILD)/sanitized/libvmbpf.a
	@mkdir -p $(@D)
	$(Q)$(CC) $(SANITIZERS) $^ -lcmocka $(LDLIBS) -o $@

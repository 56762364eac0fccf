# The probes on functions are an object of their own, so that a run without --probe never loads them.
# They do without DIRECT_LOADS: an fentry program is loaded from bare instructions, which cannot
# call into the kernel.

CALL_BPF_SOURCES := $(sort $(wildcard bpf/calls/*.bpf.c))
CALL_SKELETON    := $(BUILD)/generated/calls.skel.h

$(BUILD)/bpf/calls/compiled.o: $(CALL_BPF_SOURCES) $(BUILD)/bpf/compiler
	$(call say,BPF,bpf/calls/)
	@mkdir -p $(@D)
	$(Q)printf '#include "%s"\n' $(CALL_BPF_SOURCES) | $(CLANG) $(BPF_FLAGS) -MMD -MP -xc -c - -o $@

$(BUILD)/bpf/calls/calls.o: $(BUILD)/bpf/calls/compiled.o
	$(Q)$(BPFTOOL) gen object $@ $<

$(CALL_SKELETON): $(BUILD)/bpf/calls/calls.o
	$(call say,SKEL,$@)
	@mkdir -p $(@D)
	$(Q)$(BPFTOOL) gen skeleton $< name calls_bpf > $@

$(addsuffix /user/capture/calls/programs.o,$(BUILD) $(BUILD)/sanitized): $(SKELETON) $(CALL_SKELETON)

# The probes become one object, which a skeleton embeds. They are compiled as one unit because
# libbpf 1.1 cannot link objects that declare the same kernel function.

BPF_SOURCES := $(sort $(filter-out bpf/calls/%,$(wildcard bpf/*/*.bpf.c bpf/*/*/*.bpf.c)))
SKELETON    := $(BUILD)/generated/probes.skel.h

$(BUILD)/bpf/compiled.o: $(BPF_SOURCES) $(BUILD)/bpf/compiler
	$(call say,BPF,bpf/)
	@mkdir -p $(@D)
	$(Q)printf '#include "%s"\n' $(BPF_SOURCES) | $(CLANG) $(BPF_FLAGS) -MMD -MP -xc -c - -o $@

# This drops the DWARF and keeps the BTF.
$(BUILD)/bpf/probes.o: $(BUILD)/bpf/compiled.o
	$(Q)$(BPFTOOL) gen object $@ $<

$(SKELETON): $(BUILD)/bpf/probes.o
	$(call say,SKEL,$@)
	@mkdir -p $(@D)
	$(Q)$(BPFTOOL) gen skeleton $< name probes_bpf > $@

$(BUILD)/user/capture/load/probes.o $(BUILD)/sanitized/user/capture/load/probes.o: $(SKELETON)

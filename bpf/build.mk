# The probes become one object, which a skeleton embeds. They are compiled as one unit because
# libbpf 1.1 cannot link objects that declare the same kernel function. A second object of the same
# shape is for kernels that allow direct loads; see core/kernel.h.

BPF_SOURCES := $(sort $(filter-out bpf/calls/%,$(wildcard bpf/*/*.bpf.c bpf/*/*/*.bpf.c)))
BPF_OBJECTS := probes direct_probes
SKELETON    := $(BUILD)/generated/probes.skel.h
SKELETONS   := $(BPF_OBJECTS:%=$(BUILD)/generated/%.skel.h)

$(BUILD)/bpf/direct_probes.compiled.o: BPF_FLAGS += -DDIRECT_LOADS

$(BPF_OBJECTS:%=$(BUILD)/bpf/%.compiled.o): $(BPF_SOURCES) $(BUILD)/bpf/compiler
	$(call say,BPF,$@)
	@mkdir -p $(@D)
	$(Q)printf '#include "%s"\n' $(BPF_SOURCES) | $(CLANG) $(BPF_FLAGS) -MMD -MP -xc -c - -o $@

# This drops the DWARF and keeps the BTF.
$(BPF_OBJECTS:%=$(BUILD)/bpf/%.o): %.o: %.compiled.o
	$(Q)$(BPFTOOL) gen object $@ $<

$(SKELETONS): $(BUILD)/generated/%.skel.h: $(BUILD)/bpf/%.o
	$(call say,SKEL,$@)
	@mkdir -p $(@D)
	$(Q)$(BPFTOOL) gen skeleton $< name $*_bpf > $@

$(foreach build,$(BUILD) $(BUILD)/sanitized,$(addprefix $(build)/user/capture/load/,probes.o object.o)): $(SKELETONS)

# make         build/vmbpf
# make unit    build and run the unit tests under ASan and UBSan; ONLY=name picks some
# make WERROR=1 turns warnings into errors, as the tests do. CC and CLANG choose the compilers.
# make install, static and deb are in packaging/build.mk

BUILD   ?= build
CLANG   ?= clang
# Ubuntu's /usr/sbin/bpftool only looks for the running kernel's, though any will do.
BPFTOOL ?= $(or $(lastword $(wildcard /usr/lib/linux-tools/*/bpftool)), \
                $(shell PATH="$$PATH:/usr/sbin" command -v bpftool),bpftool)
CFLAGS  ?= -O2 -g
SYSROOT := $(patsubst %/,%,$(shell $(CC) -print-sysroot 2>/dev/null))
ARCH    := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
# Where Debian and Ubuntu keep <asm/types.h>. Others have it in /usr/include.
ARCH_HEADERS := $(SYSROOT)/usr/include/$(ARCH)-linux-gnu

WARNINGS     := -Wall -Wextra $(if $(WERROR),-Werror)
USER_FLAGS   := -std=gnu11 -D_GNU_SOURCE -Iuser -I. -isystem $(BUILD)/generated $(WARNINGS) \
                -Wshadow -Wformat=2 -Wmissing-prototypes -Werror=switch
BPF_FLAGS    := -std=gnu11 -target bpf -mcpu=v3 -O2 -g -ffreestanding -DARCH_$(ARCH) -I. -Iuser \
                -idirafter $(ARCH_HEADERS) $(WARNINGS)
SANITIZERS   := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
LDLIBS       := -lbpf -ldw -lelf -liberty -ljson-c -lunistring -lncursesw -ltinfo -llzma -lz -lm -pthread

Q := $(if $(V),,@)
SILENT := $(findstring s,$(firstword -$(MAKEFLAGS)))
say = $(if $(V)$(SILENT),,@printf '  %-5s %s\n' $(1) $(2))

SOURCES := $(sort $(shell find user -name '*.c'))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)

.PHONY: all clean FORCE
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/vmbpf

$(BUILD)/vmbpf: $(OBJECTS)
	$(call say,LINK,$@)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@

$(BUILD)/user/%.o: user/%.c
	$(call say,CC,$<)
	@mkdir -p $(@D)
	$(Q)$(CC) $(USER_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

# Names the BPF compiler, and changes only when that does, so that `make CLANG=...` rebuilds.
$(BUILD)/bpf/compiler: FORCE
	@mkdir -p $(@D)
	@echo '$(CLANG)' | cmp -s - $@ || echo '$(CLANG)' >$@

clean:
	rm -rf $(BUILD)

include $(wildcard bpf/build.mk bpf/*/build.mk web/build.mk packaging/build.mk tests/*/build.mk)
-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)

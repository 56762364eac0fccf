# make         build/vmbpf
# make unit    build and run the unit tests under ASan and UBSan; ONLY=name picks some
# make install, static and deb are in packaging/build.mk

BUILD   ?= build
CLANG   ?= clang
BPFTOOL ?= $(shell PATH="$$PATH:/usr/sbin" command -v bpftool || echo bpftool)
CFLAGS  ?= -O2 -g
SYSROOT := $(patsubst %/,%,$(shell $(CC) -print-sysroot 2>/dev/null))
ARCH    := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))

WARNINGS     := -Wall -Wextra -Werror -Wshadow -Wformat=2 -Wmissing-prototypes
USER_FLAGS   := -std=gnu11 -D_GNU_SOURCE -Iuser -I. -isystem $(BUILD)/generated $(WARNINGS)
BPF_FLAGS    := -std=gnu11 -target bpf -mcpu=v3 -O2 -g -ffreestanding -DARCH_$(ARCH) -I. -Iuser \
                -idirafter $(SYSROOT)/usr/include/$(shell $(CC) -dumpmachine) -Wall -Wextra -Werror
SANITIZERS   := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
LDLIBS       := -lbpf -ldw -lelf -liberty -ljson-c -lunistring -lncursesw -ltinfo -lz -lm -pthread

Q := $(if $(V),,@)
SILENT := $(findstring s,$(firstword -$(MAKEFLAGS)))
say = $(if $(V)$(SILENT),,@printf '  %-5s %s\n' $(1) $(2))

SOURCES := $(sort $(shell find user -name '*.c'))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)

.PHONY: all clean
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

clean:
	rm -rf $(BUILD)

include $(wildcard bpf/build.mk bpf/*/build.mk web/build.mk packaging/build.mk tests/*/build.mk)
-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)

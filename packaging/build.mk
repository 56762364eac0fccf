# make install     into PREFIX, under DESTDIR; make uninstall takes it out again
# make static      build/static/vmbpf, which needs no libraries
# make deb         build/vmbpf_VERSION_ARCH.deb

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
SHARE  := $(DESTDIR)$(PREFIX)/share
UNIT   := $(DESTDIR)$(PREFIX)/lib/systemd/system/vmbpf@.service
# Debian's zsh looks in zsh/vendor-completions under /usr.
ZSH_FUNCTIONS ?= zsh/site-functions

# What the libraries of LDLIBS need in turn. The program holds Capstone too, which it otherwise
# loads on demand. The linker's warnings about dlopen and NSS concern code that then does not run.
STATIC_LIBS := -Wl,--whole-archive -lcapstone -Wl,--no-whole-archive -llzma -lbz2 -lzstd

GENERATED := man:man/man8/vmbpf.8 bash:bash-completion/completions/vmbpf zsh:$(ZSH_FUNCTIONS)/_vmbpf

.PHONY: install uninstall static deb

$(foreach root,$(BUILD) $(BUILD)/sanitized,$(root)/user/cli/generate.o): $(wildcard packaging/vmbpf.*)

install: $(BUILD)/vmbpf
	$(call say,INST,"$(DESTDIR)$(PREFIX)")
	$(Q)install -D -m 755 $< "$(DESTDIR)$(BINDIR)/vmbpf"
	$(Q)set -e; for each in $(GENERATED); do \
		install -D -m 644 /dev/null "$(SHARE)/$${each#*:}"; \
		$< --generate $${each%%:*} >"$(SHARE)/$${each#*:}"; \
	done
	$(Q)sed "s|@BINDIR@|$(BINDIR)|" packaging/vmbpf@.service | install -D -m 644 /dev/stdin "$(UNIT)"
	$(Q)set -e; for page in $(wildcard README.md) $$(find docs -type f); do \
		install -D -m 644 $$page "$(SHARE)/doc/vmbpf/$$page"; \
	done

uninstall:
	$(Q)rm -f "$(DESTDIR)$(BINDIR)/vmbpf" "$(UNIT)"
	$(Q)for each in $(GENERATED); do rm -f "$(SHARE)/$${each#*:}"; done
	$(Q)rm -rf "$(SHARE)/doc/vmbpf"

static: $(BUILD)/static/vmbpf

$(BUILD)/static/vmbpf: $(OBJECTS)
	$(call say,LINK,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -static $^ $(LDLIBS) $(STATIC_LIBS) -o $@

deb: $(BUILD)/vmbpf
	+$(Q)packaging/make-deb $(BUILD)

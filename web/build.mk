# The page of --format html. Without its libraries (scripts/setup web), vmbpf is built without it.

NODE      ?= node
WEB_STAMP := $(wildcard web/node_modules/.package-lock.json)
WEB_PAGE  := $(BUILD)/generated/web
WEB_USERS := $(foreach root,$(BUILD) $(BUILD)/sanitized,$(root)/user/format/html/html.o $(root)/user/format/html/page.o)

ifneq ($(and $(WEB_STAMP),$(shell command -v $(NODE))),)

# The script writes head.html first, so tail.html stands for both.
$(WEB_PAGE)/tail.html: web/build.js $(wildcard web/src/*) $(WEB_STAMP)
	$(call say,WEB,web/)
	@mkdir -p $(@D)
	$(Q)$(NODE) web/build.js $(@D)

$(WEB_USERS): $(WEB_PAGE)/tail.html
$(WEB_USERS): USER_FLAGS += -DHTML_PAGE_DIRECTORY='"$(WEB_PAGE)"'

else

.PHONY: without-html
all: without-html
without-html:
	@echo "make: building without --format html, which needs Node.js and npm:" \
		"install them, run scripts/setup web, and make again" >&2

endif

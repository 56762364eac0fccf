#include "host/maps_line.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "event/event.h"
#include "text/scan.h"

#define DELETED_SUFFIX " (deleted)"
#define FEWEST_ADDRESS_DIGITS 8

/* These move *@text past what they read. */
static bool take_number(char **text, int base, uint64_t *value)
{
	char *start = *text;

	errno = 0;
	*value = strtoull(start, text, base);
	return isxdigit((unsigned char)*start) && *text > start && !errno;
}

static bool take_character(char **text, char expected)
{
	return **text == expected && ++*text;
}

static bool take_blanks(char **text)
{
	char *start = *text;

	*text = (char *)skip_blanks(start);
	return *text > start || !*start;
}

static bool take_permissions(char **text, uint32_t *flags)
{
	static const char set[] = "rwxs", unset[] = "---p";
	static const uint32_t bits[] = { VMA_READ, VMA_WRITE, VMA_EXEC, VMA_SHARED };

	for (size_t i = 0; i < ARRAY_SIZE(bits); i++) {
		if (take_character(text, set[i]))
			*flags |= bits[i];
		else if (!take_character(text, unset[i]) && !take_character(text, '-')) /* WSL 1 */
			return false;
	}
	return true;
}

static bool take_device(char **text, uint32_t *device)
{
	uint64_t major, minor;

	if (!take_number(text, 16, &major) || !take_character(text, ':') ||
	    !take_number(text, 16, &minor))
		return false;
	*device = DEVICE_NUMBER(major, minor);
	return DEVICE_MAJOR(*device) == major && DEVICE_MINOR(*device) == minor;
}

/* A newline is the only character that the kernel escapes. */
static size_t unescape(char *name)
{
	char *out = name;

	for (const char *from = name; *from; out++) {
		bool escaped = strncmp(from, "\\012", 4) == 0;

		*out = escaped ? '\n' : *from;
		from += escaped ? 4 : 1;
	}
	*out = '\0';
	return out - name;
}

static const char *take_name(char *text, struct vma_info *vma)
{
	size_t length = unescape(text);
	size_t suffix = strlen(DELETED_SUFFIX);

	vma->name = text;
	if (vma->inode || vma->device || *text == '/') {
		vma->flags |= VMA_FILE;
		if (length >= suffix && strcmp(text + length - suffix, DELETED_SUFFIX) == 0)
			vma->flags |= VMA_DELETED;
	}
	return length > EVENT_TEXT_MAX ? "its name is longer than any path" : NULL;
}

const char *maps_line_mapping(char *text, struct vma_info *vma)
{
	if (!take_number(&text, 16, &vma->start) || !take_character(&text, '-') ||
	    !take_number(&text, 16, &vma->end) || !take_blanks(&text))
		return "expected two hex addresses such as 00400000-00452000";
	if (!take_permissions(&text, &vma->flags) || !take_blanks(&text))
		return "expected permissions such as r-xp after the addresses";
	if (!take_number(&text, 16, &vma->offset) || !take_blanks(&text))
		return "expected a hex offset after the permissions";
	if (!take_device(&text, &vma->device) || !take_blanks(&text))
		return "expected a device such as 08:01 after the offset";
	if (!take_number(&text, 10, &vma->inode) || !take_blanks(&text))
		return "expected an inode number after the device";
	if (vma->start >= vma->end)
		return "its end is not above its start";
	if ((vma->start | vma->end) % (4 * KIB))
		return "its addresses are not on page boundaries";
	return take_name(text, vma);
}

static bool starts_as_mapping(const char *text)
{
	text += strncasecmp(text, "0x", 2) == 0 ? 2 : 0;

	size_t digits = strspn(text, "0123456789abcdefABCDEF");

	return digits >= FEWEST_ADDRESS_DIGITS && text[digits] == '-';
}

static bool has_permissions_and_offset(const char *text)
{
	char *at = (char *)skip_blanks(text + strcspn(text, " \t"));
	uint32_t flags = 0;
	uint64_t offset;

	return take_permissions(&at, &flags) && take_blanks(&at) && take_number(&at, 16, &offset) &&
	       take_blanks(&at);
}

/* Its value is a number, but for VmFlags and Android's Name: "Note: see below" is not one. */
static bool take_detail(char *text, struct maps_line *line)
{
	char *colon = text;

	while (isalpha((unsigned char)*colon) || *colon == '_')
		colon++;
	if (colon == text || *colon != ':')
		return false;
	line->key = text;
	line->value = skip_blanks(colon + 1);
	if (!isdigit((unsigned char)*line->value) && strncmp(text, "VmFlags:", 8) != 0 &&
	    strncmp(text, "Name:", 5) != 0)
		return false;
	*colon = '\0';
	return true;
}

struct maps_line maps_line_parse(char *text)
{
	struct maps_line line = { .kind = MAPS_LINE_OTHER };

	text += strspn(text, "\f");
	text = (char *)skip_blanks(text);
	*(char *)trim_end(text, strchr(text, '\0')) = '\0';
	if (!*text) {
		line.kind = MAPS_LINE_BLANK;
	} else if (take_detail(text, &line)) {
		line.kind = MAPS_LINE_DETAIL;
	} else {
		line.problem = maps_line_mapping(text, &line.vma);
		if (!line.problem)
			line.kind = MAPS_LINE_MAPPING;
		else if (starts_as_mapping(text) || has_permissions_and_offset(text))
			line.kind = MAPS_LINE_BROKEN;
	}
	return line;
}

bool maps_line_size(const char *value, uint64_t *bytes)
{
	char *rest = (char *)value;
	uint64_t kibibytes;

	return take_number(&rest, 10, &kibibytes) && strcasecmp(skip_blanks(rest), "kB") == 0 &&
	       !__builtin_mul_overflow(kibibytes, KIB, bytes);
}

uint32_t maps_line_flags(const char *value)
{
	static const struct {
		const char *code;
		enum vma_flag flag;
	} codes[] = { { "lo", VMA_LOCKED },
		      { "gd", VMA_GROWS_DOWN },
		      { "ht", VMA_HUGETLB },
		      { "hg", VMA_WANTS_HUGE },
		      { "nh", VMA_NEVER_HUGE } };
	uint32_t flags = 0;

	for (size_t i = 0; i < ARRAY_SIZE(codes); i++)
		if (strstr(value, codes[i].code))
			flags |= codes[i].flag;
	return flags;
}

void maps_line_add_use(const char *key, const char *value, struct mapping_use_event *use)
{
	bool is_dirty = strcmp(key, "Shared_Dirty") == 0 || strcmp(key, "Private_Dirty") == 0;
	uint64_t *sum = is_dirty ? &use->dirty_bytes : &use->lazy_bytes;
	uint64_t bytes;

	if ((is_dirty || strcmp(key, "LazyFree") == 0) && maps_line_size(value, &bytes))
		*sum = saturating_add(*sum, bytes);
}

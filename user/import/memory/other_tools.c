#include "import/memory/other_tools.h"

#include <ctype.h>
#include <string.h>

#include "base/macros.h"
#include "event/event.h"
#include "text/scan.h"

#define FEWEST_ADDRESS_DIGITS 8
#define PMAP_X_NUMBERS 2 /* RSS and Dirty; BusyBox has three, and no RSS among them */

/* Each of these takes NULL, and returns what follows, or NULL. */

/* A tombstone has an apostrophe in the middle of each address. */
static const char *scan_hex(const char *text, unsigned fewest_digits, uint64_t *value)
{
	unsigned digits = 0;

	for (*value = 0; text && (isxdigit((unsigned char)*text) || *text == '\''); text++)
		if (*text != '\'' && ++digits)
			*value = *value << 4 |
				 (isdigit((unsigned char)*text) ? *text - '0'
								: tolower(*text) - 'a' + 10);
	return digits >= fewest_digits && digits <= 16 ? text : NULL;
}

static const char *end_word(const char *text)
{
	return text && strchr(" \t", *text) ? skip_blanks(text) : NULL;
}

static const char *scan_gdb_hex(const char *text, uint64_t *value)
{
	return end_word(scan_hex(scan_literal(text, "0x") ?: text, 1, value));
}

/* "rwx", and then pmap's or the kernel's letters. */
static const char *scan_mode(const char *text, size_t shortest, size_t longest, uint32_t *flags)
{
	size_t length = text ? strspn(text, "rwxspR-") : 0;

	if (length < shortest || length > longest || !strchr("r-", text[0]) ||
	    !strchr("w-", text[1]) || !strchr("x-", text[2]))
		return NULL;
	*flags = (text[0] == 'r' ? VMA_READ : 0) | (text[1] == 'w' ? VMA_WRITE : 0) |
		 (text[2] == 'x' ? VMA_EXEC : 0) | (text[3] == 's' ? VMA_SHARED : 0);
	return end_word(text + length);
}

static const char *scan_kibibytes(const char *text, uint64_t *bytes)
{
	const char *end = scan_number(text, bytes);

	if (!end || __builtin_mul_overflow(*bytes, KIB, bytes))
		return NULL;
	return end_word(end + (*end == 'K'));
}

static const char *scan_device(const char *text, uint32_t *device)
{
	uint64_t major, minor;
	const char *end =
		end_word(scan_hex(scan_literal(scan_hex(text, 1, &major), ":"), 1, &minor));

	*device = end ? DEVICE_NUMBER(major, minor) : 0;
	return end;
}

static const char *scan_tombstone(const char *text, struct vma_info *vma)
{
	uint64_t size;

	text = scan_literal(scan_hex(text, FEWEST_ADDRESS_DIGITS, &vma->start), "-");
	text = scan_mode(end_word(scan_hex(text, FEWEST_ADDRESS_DIGITS, &vma->end)), 3, 3,
			 &vma->flags);
	text = end_word(scan_hex(end_word(scan_hex(text, 1, &vma->offset)), 1, &size));
	vma->end += vma->end % 2; /* newer ones give the last byte */
	return text && size == vma->end - vma->start ? text : NULL;
}

static const char *scan_gdb(struct listing *listing, const char *text, struct vma_info *vma)
{
	uint64_t size;

	if (!scan_literal(text, "0x"))
		return NULL;
	text = scan_gdb_hex(
		scan_gdb_hex(scan_gdb_hex(scan_gdb_hex(text, &vma->start), &vma->end), &size),
		&vma->offset);
	if (!text || size != vma->end - vma->start)
		return NULL;
	if (scan_mode(text, 4, 4, &vma->flags))
		return scan_mode(text, 4, 4, &vma->flags);
	listing->lacks_permissions = true; /* before gdb 12 */
	vma->flags = VMA_READ | VMA_WRITE;
	return text;
}

/* Plain, or with -x or -d. */
static const char *scan_pmap(const char *text, struct listing_line *result)
{
	struct vma_info *vma = &result->line.vma;
	uint64_t size = 0, figures[PMAP_X_NUMBERS + 1];
	size_t count = 0;

	text = scan_kibibytes(end_word(scan_hex(text, FEWEST_ADDRESS_DIGITS, &vma->start)), &size);
	vma->end = vma->start + size;
	for (const char *next;
	     count < ARRAY_SIZE(figures) && (next = scan_kibibytes(text, &figures[count])); count++)
		text = next;
	while (end_word(scan_literal(text, "-"))) /* an old pmap's unknown figure */
		text = end_word(scan_literal(text, "-"));
	result->sized = count == PMAP_X_NUMBERS;
	result->resident_bytes = result->sized ? figures[0] : 0;
	text = scan_mode(text, 4, 6, &vma->flags);

	uint64_t offset;
	const char *after_device =
		scan_device(end_word(scan_hex(text, FEWEST_ADDRESS_DIGITS, &offset)), &vma->device);

	vma->offset = after_device ? offset : 0;
	return after_device ?: text;
}

static const char *scan_extended_pmap(const struct listing *listing, const char *text,
				      struct listing_line *result)
{
	struct vma_info *vma = &result->line.vma;

	text = scan_mode(end_word(scan_hex(text, 1, &vma->start)), 4, 4, &vma->flags);
	text = scan_device(end_word(scan_hex(text, 1, &vma->offset)), &vma->device);
	text = end_word(scan_number(text, &vma->inode));
	for (unsigned column = 1; text && column <= listing->numbers; column++) {
		uint64_t bytes = 0;

		text = scan_kibibytes(text, &bytes);
		vma->end = column == listing->size_at ? vma->start + bytes : vma->end;
		result->resident_bytes = column == listing->rss_at ? bytes : result->resident_bytes;
	}
	while (listing->has_flags && text && islower((unsigned char)*text) &&
	       skip_word(text) == text + 2)
		text = skip_blanks(text + 2);
	result->sized = listing->rss_at;
	return listing->size_at ? text : NULL;
}

static void take_name(char *name, struct vma_info *vma)
{
	char *details = strstr(name, " (BuildId: ") ?: strstr(name, " (load bias ");

	if (details)
		*details = '\0';
	vma->name = strcmp(name, "[ anon ]") == 0    ? ""
		    : strcmp(name, "[ stack ]") == 0 ? "[stack]"
						     : name;
	if (*vma->name && *vma->name != '[')
		vma->flags |= VMA_FILE;
	/* pmap has no name for it. */
	if (vma->start == UINT64_C(0xffffffffff600000))
		vma->name = "[vsyscall]";
}

bool other_tools_parse(struct listing *listing, char *text, struct listing_line *result)
{
	struct vma_info *vma = &result->line.vma;

	*vma = (struct vma_info){ 0 };

	const char *name = scan_tombstone(text, vma) ?: scan_gdb(listing, text, vma)
			   ?: scan_extended_pmap(listing, text, result) ?: scan_pmap(text, result);

	if (!name || vma->start >= vma->end || (vma->start | vma->end) % (4 * KIB) ||
	    result->resident_bytes > vma->end - vma->start || strlen(name) > EVENT_TEXT_MAX)
		return false;
	take_name((char *)name, vma);
	return true;
}

void other_tools_read_heading(struct listing *listing, const char *text)
{
	const char *at =
		strstr(text, "Address") && strstr(text, "Perm") ? strstr(text, "Inode") : NULL;

	if (!at)
		return;
	listing->numbers = 0;
	listing->has_flags = strstr(at, "VmFlags");
	while (*(at = skip_blanks(skip_word(at))) && !scan_literal(at, "VmFlags") &&
	       !scan_literal(at, "Mapping")) {
		listing->numbers++;
		listing->size_at = scan_literal(at, "Size ") ? listing->numbers : listing->size_at;
		listing->rss_at = scan_literal(at, "Rss ") ? listing->numbers : listing->rss_at;
	}
}

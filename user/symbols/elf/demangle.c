#include "symbols/elf/demangle.h"

#include <ctype.h>
#include <setjmp.h>
#include <stdbool.h>
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"

/* Keeps out libiberty.h, which has its own ARRAY_SIZE, xcalloc and the like. */
#define LIBIBERTY_H
#include <libiberty/ansidecl.h>
#include <libiberty/demangle.h>

#define ELLIPSIS "..."
#define MAX_KEPT_NESTING 3
#define MAX_PACK_REFERENCES 36

struct output {
	char text[16 * KIB];
	size_t length;
	jmp_buf full;
};

/* Back-references let a short symbol expand without end, and only a jump stops libiberty. */
static void append(const char *text, size_t length, void *context)
{
	struct output *output = context;

	if (!length)
		return;
	if (length >= sizeof(output->text) - output->length)
		longjmp(output->full, 1);
	memcpy(output->text + output->length, text, length);
	output->length += length;
	output->text[output->length] = '\0';
}

/*
 * In a Rust symbol, "FG" or "DG" and a base-62 number declare that many lifetimes. libiberty counts
 * through them even in the parts that it does not print, where append() cannot stop it.
 */
static bool declares_countless_lifetimes(const char *symbol)
{
	if (strncmp(symbol, "_R", 2) != 0)
		return false;
	for (const char *at = symbol; (at = strchr(at, 'G')); at++) {
		size_t digits = 0;

		while (isalnum((unsigned char)at[1 + digits]))
			digits++;
		if ((at[-1] == 'F' || at[-1] == 'D') && digits > 2 && at[1 + digits] == '_')
			return true;
	}
	return false;
}

/*
 * Nor does libiberty print while it searches a C++ type for a parameter pack, and each
 * back-reference, "S", a number and "_", can multiply the size of that type.
 */
static bool hides_vast_pack_search(const char *symbol)
{
	size_t references = 0;

	if (!strstr(symbol, "Dp") && !strstr(symbol, "sp") && !strstr(symbol, "sZ") &&
	    !strstr(symbol, "sP"))
		return false;
	for (const char *at = symbol; (at = strchr(at, 'S')); at++)
		references += at[1 + strspn(at + 1, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")] == '_';
	return references > MAX_PACK_REFERENCES;
}

static bool expand(const char *symbol, struct output *output)
{
	if (declares_countless_lifetimes(symbol))
		return false;
	if (setjmp(output->full))
		return output->length;
	/* Rust goes first, as its older symbols are valid C++ ones too. */
	output->length = 0;
	if (rust_demangle_callback(symbol, DMGL_NO_OPTS, append, output))
		return output->length;
	output->length = 0;
	return !hides_vast_pack_search(symbol) &&
	       cplus_demangle_v3_callback(symbol, DMGL_NO_OPTS, append, output) && output->length;
}

/* The length of what starts at @text and has no bracket in it, such as "operator<<" or "->". */
static size_t plain_length(const char *text)
{
	const size_t keyword = strlen("operator");

	if (!strncmp(text, "operator", keyword))
		return keyword + strspn(text + keyword, "<=>-");
	return strncmp(text, "->", 2) ? 1 : 2;
}

/* Empties, in place, the angle brackets that lie inside @kept others. */
static void drop_arguments(char *name, int kept)
{
	char *end = name;
	int depth = 0;

	for (const char *at = name; *at;) {
		size_t length = plain_length(at);
		bool opens = *at == '<';

		depth -= *at == '>' && depth;
		if (depth <= kept) {
			memmove(end, at, length);
			end += length;
		}
		depth += opens;
		at += length;
	}
	*end = '\0';
}

static char *shorten(char *name)
{
	int length = FUNCTION_NAME_MAX - (int)strlen(ELLIPSIS);

	for (int kept = MAX_KEPT_NESTING; kept >= 0 && strlen(name) > FUNCTION_NAME_MAX; kept--)
		drop_arguments(name, kept);
	if (strlen(name) <= FUNCTION_NAME_MAX)
		return xstrdup(name);
	while (length && (name[length] & 0xc0) == 0x80) /* inside a UTF-8 character */
		length--;
	return xasprintf("%.*s" ELLIPSIS, length, name);
}

char *demangle(const char *symbol)
{
	AUTO_FREE char *plain = xstrdup(symbol);
	char *hash = strstr(plain, ".llvm."); /* added by link-time optimisation */
	struct output output;

	if (hash && hash != plain)
		*hash = '\0';
	return shorten(expand(plain, &output) ? output.text : plain);
}

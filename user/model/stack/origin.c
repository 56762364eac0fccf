#include "model/stack/origin.h"

#include <string.h>

#include "base/macros.h"

/* Each list ends with NULL. */
static const char *const linker_modules[] = { "ld-", "ld.so", "ld64.so", NULL };
static const char *const libc_modules[] = { "libc.so", "libc-", "libpthread", NULL };
static const char *const allocator_modules[] = {
	"libjemalloc", "libtcmalloc", "libmimalloc", "libtbbmalloc", "libsnmalloc", "libhoard", NULL
};
static const char *const allocator_prefixes[] = {
	"je_",     "_rjem_",     "tc_",   "tcmalloc::", "mi_", "_mi_",
	"scudo::", "snmalloc::", "_int_", "sysmalloc",  NULL
};
static const char *const allocator_functions[] = {
	"malloc",        "calloc",    "realloc",     "reallocarray",
	"free",          "cfree",     "memalign",    "posix_memalign",
	"aligned_alloc", "valloc",    "malloc_trim", "munmap_chunk",
	"systrim",       "heap_trim", "new_heap",    NULL,
};
/* The functions of libc that do no more than make the call. */
static const char *const wrappers[] = { "mmap",    "munmap", "mprotect", "pkey_mprotect", "brk",
					"sbrk",    "mremap", "madvise",  "posix_madvise", "mlock",
					"munlock", "shm",    "syscall",  "prctl",         NULL };

struct frame {
	const char *function, *module; /* neither ends where it should */
	size_t function_length;
};

const char *origin_name(enum origin origin)
{
	static const char *const names[ORIGINS] = { "dynamic_linker", "allocator", "libc",
						    "application",    "kernel",    "unknown" };

	return names[origin];
}

bool starts_with_any(const char *text, const char *const *prefixes)
{
	for (; *prefixes; prefixes++)
		if (strncmp(text, *prefixes, strlen(*prefixes)) == 0)
			return true;
	return false;
}

/* Both names may hold brackets, so the module's is the one that the frame's last closes. */
size_t frame_function_length(const char *frame)
{
	size_t length = strlen(frame);
	size_t last_opening = length;
	int depth = 0;

	for (size_t at = length; at > 1 && frame[length - 1] == ')'; at--) {
		depth += (frame[at - 1] == ')') - (frame[at - 1] == '(');
		if (frame[at - 1] != '(' || frame[at - 2] != ' ')
			continue;
		if (depth <= 0)
			return at - strlen(" (");
		last_opening = last_opening == length ? at - strlen(" (") : last_opening;
	}
	return last_opening;
}

/* Drops the prefixes that glibc gives to its own names for a function. */
static struct frame parse_frame(const char *text)
{
	static const char *const decorations[] = { "__GI_", "__libc_", "__" };
	const char *after_name = text + frame_function_length(text);
	struct frame frame = { .function = "", .module = text };

	if (!*after_name)
		return frame;
	frame.module = after_name + strlen(" (");
	frame.function = text;
	for (size_t i = 0; i < ARRAY_SIZE(decorations); i++)
		if (strncmp(frame.function, decorations[i], strlen(decorations[i])) == 0)
			frame.function += strlen(decorations[i]);
	frame.function_length = strcspn(frame.function, " .@");
	return frame;
}

static bool is_allocator(const struct frame *frame)
{
	for (const char *const *name = allocator_functions; *name; name++)
		if (strlen(*name) == frame->function_length &&
		    strncmp(frame->function, *name, frame->function_length) == 0)
			return true;
	return starts_with_any(frame->function, allocator_prefixes) ||
	       starts_with_any(frame->module, allocator_modules);
}

enum origin origin_of_frames(const char *const *frames, uint32_t depth)
{
	bool libc_did_more = false;

	for (uint32_t i = 0; i < depth; i++) {
		struct frame frame = parse_frame(frames[i]);
		bool wrapper = starts_with_any(frame.function, wrappers);

		if (starts_with_any(frame.module, linker_modules))
			return ORIGIN_LINKER;
		if (is_allocator(&frame))
			return ORIGIN_ALLOCATOR;
		if (starts_with_any(frame.module, libc_modules))
			libc_did_more = !wrapper;
		else if (i || !wrapper) /* a static program has the wrapper in itself */
			return libc_did_more ? ORIGIN_LIBC : ORIGIN_APPLICATION;
	}
	return depth ? origin_of_module(parse_frame(frames[0]).module) : ORIGIN_UNKNOWN;
}

bool frame_is_runtime(const char *frame)
{
	struct frame parsed = parse_frame(frame);

	return starts_with_any(parsed.module, libc_modules) ||
	       starts_with_any(parsed.module, linker_modules) || is_allocator(&parsed);
}

bool frame_is_allocator(const char *frame)
{
	struct frame parsed = parse_frame(frame);

	return is_allocator(&parsed);
}

const char *frame_module(const char *frame)
{
	return parse_frame(frame).module;
}

enum origin origin_of_module(const char *path)
{
	const char *slash = strrchr(path, '/');
	const char *module = slash ? slash + 1 : path;

	if (starts_with_any(module, linker_modules))
		return ORIGIN_LINKER;
	if (starts_with_any(module, allocator_modules))
		return ORIGIN_ALLOCATOR;
	return starts_with_any(module, libc_modules) ? ORIGIN_LIBC : ORIGIN_APPLICATION;
}

#include "model/stack/blame.h"

#include <string.h>

#include "base/macros.h"
#include "model/stack/origin.h"

#define LIST(...) ((const char *const[]){ __VA_ARGS__, NULL })

static const char *const support_modules[] = { "libstdc++", "libc++", "libgcc_s",
					       "libm.so",   "[vdso]", NULL };
static const char *const support_prefixes[] = {
	"operator new", "operator delete", "std::",    "__gnu_cxx::", "alloc::",
	"core::",       "<alloc::",        "<core::",  "<std::",      "__rust",
	"__rdl_",       "hashbrown::",     "runtime.", "_start ",     "__libc_start",
	"__GI_",        "x_cgo_",          "_cgo_",    NULL,
};
/* Programs' own names for malloc, and the C library's functions in a static program. */
static const char *const wrapper_prefixes[] = {
	"xmalloc ",
	"xcalloc ",
	"xrealloc ",
	"xnmalloc ",
	"zmalloc",
	"zcalloc",
	"zrealloc",
	"ztry",
	"palloc",
	"AllocSet",
	"MemoryContextAlloc",
	"g_malloc",
	"g_realloc",
	"Perl_safesys",
	"mmap ",
	"mmap64 ",
	"__mmap",
	"munmap ",
	"mremap ",
	"mprotect ",
	"madvise ",
	"brk ",
	"sbrk ",
	"__sbrk ",
	"memset ",
	"memcpy ",
	"memmove ",
	"__memset",
	"__memcpy",
	"__memmove",
	"syscall.Mmap",
	"syscall.mmap",
	"syscall.Syscall",
	"syscall.RawSyscall",
	"syscall.(*mmapper)",
	NULL,
};

static const struct {
	enum heap_manager manager;
	const char *const *modules;
} interpreters[] = {
	{ MANAGER_PYTHON, LIST("libpython", "python3", "python)", "python+") },
	{ MANAGER_JVM, LIST("libjvm.so", "libjava.so", "libjli.so") },
	{ MANAGER_V8, LIST("libnode.so", "node)", "node+", "nodejs)", "nodejs+", "libuv.so") },
};

static enum heap_manager interpreter_of(const char *frame)
{
	for (size_t i = 0; i < ARRAY_SIZE(interpreters); i++)
		if (starts_with_any(frame_module(frame), interpreters[i].modules))
			return interpreters[i].manager;
	return MANAGER_NONE;
}

/* A standard package's path has no dot before its first slash, and its files lie under that path.
 */
static bool is_go_library(const char *frame, const char *file)
{
	size_t package = strcspn(frame, ".");
	const char *directory = memmem(file, strlen(file), frame, package);

	if (strstr(file, "/pkg/mod/") || strstr(file, "@v"))
		return true;
	return directory && directory[package] == '/' && directory - file >= 5 &&
	       !strncmp(directory - 5, "/src/", 5) &&
	       strncmp(frame, "main.", strlen("main.")) != 0 && strstr(file, "/go");
}

static bool is_library(const char *frame, const struct frame_place *place)
{
	switch (place->language) {
	case LANGUAGE_PYTHON:
		return strstr(place->file, "/lib/python") || strstr(place->file, "-packages/") ||
		       starts_with_any(place->file, LIST("<frozen"));
	case LANGUAGE_JAVA:
		return starts_with_any(frame, LIST("java.", "javax.", "jdk.", "sun.", "com.sun.",
						   "kotlin.", "scala."));
	case LANGUAGE_JAVASCRIPT:
		return !*place->file || strstr(place->file, "node_modules/") ||
		       starts_with_any(place->file, LIST("node:"));
	case LANGUAGE_RUST:
		return strstr(place->file, "/.cargo/registry/");
	case LANGUAGE_GO:
		return is_go_library(frame, place->file);
	default:
		return false;
	}
}

static bool is_script(const struct frame_place *place)
{
	return place && place->language >= LANGUAGE_PYTHON;
}

enum frame_role blame_role(const char *frame, const struct frame_place *place, bool is_scripted)
{
	if (is_script(place))
		return is_library(frame, place) ? ROLE_LIBRARY : ROLE_OWN;
	if (frame_is_runtime(frame) || starts_with_any(frame, support_prefixes) ||
	    starts_with_any(frame, wrapper_prefixes) ||
	    starts_with_any(frame_module(frame), support_modules) ||
	    (place &&
	     starts_with_any(place->file, LIST("/usr/include/", "/rustc/", "/usr/src/rustc-"))))
		return ROLE_PLUMBING;
	if (interpreter_of(frame) != MANAGER_NONE || starts_with_any(frame, LIST("[jit]+")))
		return ROLE_INTERPRETER;
	return is_scripted || (place && is_library(frame, place)) ? ROLE_LIBRARY : ROLE_OWN;
}

/* The innermost one decides: a large Python object comes from malloc, and a small one does not. */
static enum heap_manager manager_of(const char *const *frames, uint32_t depth)
{
	for (uint32_t i = 0; i < depth; i++) {
		if (frame_is_allocator(frames[i]))
			return starts_with_any(frame_module(frames[i]), LIST("libc.so", "libc-"))
				       ? MANAGER_GLIBC
				       : MANAGER_OTHER_MALLOC;
		if (starts_with_any(frames[i], LIST("runtime.")))
			return MANAGER_GO;
		if (interpreter_of(frames[i]) != MANAGER_NONE)
			return interpreter_of(frames[i]);
	}
	return MANAGER_NONE;
}

/* An installed command's script only calls into its package, which is then the program's own. */
static uint32_t past_launcher(const char *const *frames, const struct frame_place *places,
			      uint32_t launcher)
{
	const char *file = launcher ? places[launcher - 1].file : "";
	const char *package = strstr(file, "-packages/");
	uint32_t innermost = 0;

	if (!package || !starts_with_any(frames[launcher], LIST("<module> ")) ||
	    !strstr(places[launcher].file, "/bin/"))
		return launcher;
	package = strchrnul(package + strlen("-packages/"), '/');
	while (strncmp(places[innermost].file, file, package - file + 1) != 0)
		innermost++;
	return innermost;
}

struct blame blame_stack(const char *const *frames, const struct frame_place *places,
			 uint32_t depth)
{
	struct blame blame = { 0 };

	for (uint32_t i = 0; places && i < depth; i++)
		blame.is_scripted |= is_script(&places[i]);
	for (uint32_t i = 0; i < depth && blame.role != ROLE_OWN; i++) {
		enum frame_role role =
			blame_role(frames[i], places ? &places[i] : NULL, blame.is_scripted);

		if (role > blame.role) {
			blame.frame = i;
			blame.role = role;
		}
	}
	if (blame.is_scripted && blame.role == ROLE_OWN)
		blame.frame = past_launcher(frames, places, blame.frame);
	blame.manager = manager_of(frames, blame.role > ROLE_INTERPRETER ? blame.frame : depth);
	return blame;
}

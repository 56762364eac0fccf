/* Keeps 48 MiB from one function, and then maps memory along many paths; see test_languages.py. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define INLINED static inline __attribute__((always_inline))
#define CALLED static __attribute__((noinline))
/* Prints the place of a call on its way back. */
#define AND_TELL(call) ((call), printf("%s:%d ", __func__, __LINE__))

static void *volatile kept;

INLINED void remember(void)
{
	kept = memset(malloc(1 << 20), 1, 1 << 20); /* planted */
}

/* NOLINTBEGIN(misc-no-recursion): each number takes a path of its own */
CALLED void visit(int path);

INLINED void inner(int path)
{
	AND_TELL(visit(path));
}

INLINED void outer(int path)
{
	AND_TELL(inner(path));
}

CALLED void plain(int path)
{
	AND_TELL(visit(path));
}

CALLED void visit(int path)
{
	if (path < 3)
		AND_TELL(kept = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
	else if (path % 3 == 0)
		AND_TELL(inner(path / 3));
	else if (path % 3 == 1)
		AND_TELL(outer(path / 3));
	else
		AND_TELL(plain(path / 3));
}

/* NOLINTEND(misc-no-recursion) */

int main(void)
{
	puts("ready");
	fflush(stdout);
	getchar();
	for (int i = 0; i < 48; i++)
		remember();
	for (int path = 243; path < 363; path++) {
		AND_TELL(visit(path));
		puts("");
	}
	puts("done");
	fflush(stdout);
	return getchar() == 0;
}

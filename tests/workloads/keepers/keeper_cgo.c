/* The C half of keeper.go. */
#include <sys/mman.h>

void backInGo(int path);
void through_c(int path);

void through_c(int path)
{
	backInGo(path);
	if (mmap(0, 8192, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
		__builtin_trap();
}

#include "symbols/dwarf/guard.h"

#include <setjmp.h>
#include <signal.h>
#include <stddef.h>

static sigjmp_buf way_out;

static void on_bus_error(int number)
{
	siglongjmp(way_out, number);
}

bool guard_mapped_reads(void (*work)(void *context), void *context)
{
	struct sigaction before;
	volatile bool finished = false;

	sigaction(SIGBUS, &(struct sigaction){ .sa_handler = on_bus_error }, &before);
	if (!sigsetjmp(way_out, true)) {
		work(context);
		finished = true;
	}
	sigaction(SIGBUS, &before, NULL);
	return finished;
}

/* What vmbpf tells its user apart from the data: one-line messages and its exit status. */
#pragma once

#include "base/remarks.h"

enum exit_status {
	STATUS_FINE = 0,
	STATUS_FAILED = 1,
	STATUS_USAGE = 2,
	STATUS_CHECK_FAILED = 3, /* --strict saw a loss, or a diff crossed a threshold */
	/* With a launched command, as for timeout(1): any other status is the command's own. */
	STATUS_FAILED_WITH_COMMAND = 125,
	STATUS_CANNOT_RUN = 126,
	STATUS_NOT_FOUND = 127,
};

/* Prints one line on standard error. Names within it cannot command the terminal. */
void message(const char *format, ...) PRINTF_LIKE(1, 2);
void message_remarks(const struct remarks *remarks);

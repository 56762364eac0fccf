/* Everyone's traffic on the interfaces of the first target's network namespace. */
#pragma once

#include <stdio.h>
#include <sys/types.h>

#include "base/id_map.h"

struct capture;

/* A zeroed one sends nothing. */
struct interfaces {
	FILE *counters;     /* it stays with the namespace after the process has gone */
	struct id_map sent; /* by a hash of the name */
};

/* Counts start from the first call; later ones do nothing. */
void interfaces_open(struct interfaces *interfaces, pid_t pid);
void interfaces_close(struct interfaces *interfaces);

void interfaces_send_counts(struct capture *capture);

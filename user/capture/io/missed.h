/* The totals that the probes keep in place of the I/O events that they could not send. */
#pragma once

struct capture;

/* Sends the losses that are new, and after them those totals. Cheap if there are none. */
void missed_send(struct capture *capture);

/* The descendants that the targets had before the trace. */
#pragma once

#include "capture/capture.h"
#include "engine/live/live_options.h"
#include "host/family.h"

/* Like capture_prepare() for each that is not yet in @prepared, which it is added to. */
int descendants_prepare(pid_list *prepared, struct capture *capture,
			const struct live_options *options, struct error *error);
void descendants_attach(pid_list *prepared, struct capture *capture,
			const struct live_options *options);
/* Without --tree, says how many there are: they may be doing all the work. */
void descendants_mention(struct capture *capture, const struct live_options *options);

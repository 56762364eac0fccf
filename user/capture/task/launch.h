/* Starting a command, held back until the probes are ready to see its first instruction. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"

#define LAUNCH_CANNOT_RUN 126
#define LAUNCH_NOT_FOUND 127

enum launch_streams {
	LAUNCH_SAME_STREAMS,
	LAUNCH_OUTPUT_TO_STDERR,
	LAUNCH_OFF_TERMINAL, /* those that are a terminal become /dev/null */
};

struct launch {
	const char *program, *user;
	pid_t pid;
	int channel; /* a byte out lets it go; an errno comes back, or nothing once it has exec'd */
	int status;  /* as a shell gives it */
	bool reaped;
	bool may_be_stopped; /* set before the release: it gets SIGCONT when vmbpf ends or dies */
	bool holds_exit;     /* set before the release: it stops just before it exits */
	bool is_at_exit;     /* and has, until launch_let_exit() */
};

/* @user is as for identity_find(), or NULL to stay ourselves. */
int launch_prepare(struct launch *launch, char *const *command, const char *user,
		   enum launch_streams streams, struct error *error);
/* Returns when the command has been exec'd. If it cannot be, the status says why. */
int launch_release(struct launch *launch, struct error *error);
/* Ends a child that was never released. */
void launch_cancel(struct launch *launch);
void launch_let_exit(struct launch *launch);
/* Takes the status if the command has ended. With holds_exit, its signals wait for this call. */
void launch_reap(struct launch *launch, bool wait);

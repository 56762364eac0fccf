/*
 * The probes in the targets' own code: those of --probe, with its events, and those of --heap.
 * Without either, all of these do nothing.
 */
#pragma once

#include "base/error.h"

struct capture;
struct record;

int probing_open(struct capture *capture, struct error *error);
void probing_close(struct capture *capture);

/* Places the probes in a process that is about to be attached. */
int probing_prepare(struct capture *capture, uint32_t pid, struct error *error);
/* Names the command that is about to be launched. */
void probing_await_exec(struct capture *capture, uint32_t pid);

/* Once the running targets are prepared: fails for a --probe name that cannot be had. */
int capture_check_functions(struct capture *capture, struct error *error);
/* Before the last event: sends what --probe missed, and fails for a name that never matched. */
int capture_finish_functions(struct capture *capture, struct error *error);

/* Places the probes that new processes and libraries need, and lets those that were held go on. */
void probing_keep_up(struct capture *capture);
uint64_t probing_count_misses(const struct capture *capture);

void decode_function(struct capture *capture, const struct record *header);
void decode_code(struct capture *capture, const struct record *header);

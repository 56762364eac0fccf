/* Asks the kernel, through the task iterator, to do a job and put the result in the ring. */
#pragma once

#include "capture/ring/state.h"

/* A pid that stands for all tasks. */
#define EVERY_TASK 0

/* One run of the iterator, which updates @request. */
enum request_status request_once(struct capture *capture, pid_t pid, struct audit_request *request);
/* Runs it and drains the ring, again and again while there is more and the budget lasts. */
enum request_status request_run(struct capture *capture, pid_t pid, struct audit_request *request);

/* Teaches the probes this machine's layout. It must come before any other request. */
int request_calibration(struct capture *capture, struct error *error);

/* Sends the events of the records in the ring, and nothing else. */
void capture_drain_ring(struct capture *capture);
/* capture_emit() for an event whose receiver may take long. Later events may follow it at once. */
void capture_emit_slow(struct capture *capture, struct event *event);

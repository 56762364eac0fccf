/* Feeds a model as a log would, and reads the tables of the snapshot views. */
#pragma once

#include "base/input.h"
#include "log/rules.h"
#include "model/story.h"
#include "view/views.h"

struct snapshot_rig {
	struct model *model;
	struct rules rules;
	struct filter filter;
	struct drill_down drill_down;
	struct report report;
};

void snapshot_rig_init(struct snapshot_rig *rig);
void snapshot_rig_deinit(struct snapshot_rig *rig);

/* For an event_sink. An event that breaks the log's rules fails the test. */
bool snapshot_rig_accept(void *rig, const struct event *event);

/* Renders both views afresh, and checks the shape of the tree. */
void snapshot_rig_render(struct snapshot_rig *rig);
const struct table *snapshot_rig_table(const struct snapshot_rig *rig, const char *name);

/* The number in a cell, whole or not; NAN for null. */
double figure_at(const struct table *table, size_t row, const char *key);
/* The first row whose @key is @text, and whose pid is @pid, or null for 0; or SIZE_MAX. */
size_t row_of_pid(const struct table *table, const char *key, const char *text, uint32_t pid);
/* 0 if the tree has no such node. */
uint64_t node_bytes(const struct snapshot_rig *rig, const char *id);

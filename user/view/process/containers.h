/*
 * The part of the summary about containers: pids inside them, and what their cgroups are charged.
 */
#pragma once

#include "view/common/scene.h"

/* NULL if it is unknown, or there is no @process. */
const struct cgroup *containers_cgroup_of(const struct scene *scene, const struct process *process);

/* Adds the cgroups table, and to @summary the notes that people need beside the resident sizes. */
void containers_describe(const struct scene *scene, struct table *summary);

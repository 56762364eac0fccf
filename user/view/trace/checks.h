/* Holds the report's figures against the kernel's own accounting. */
#pragma once

#include "view/common/scene.h"

/* Adds the table of checks, and to @health a note for each that fails. Returns how many did. */
uint64_t checks_add(const struct scene *scene, struct table *health);

/* How much of the memory has a named frame in the user's own code, and what would raise that. */
#pragma once

#include "view/common/scene.h"

/* Returns the share, or null if too little grew to tell. Its note goes to @health. */
struct cell naming_judge(const struct scene *scene, struct table *health);

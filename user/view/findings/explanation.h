/* Says what a culprit's memory is, and how far its stack can be believed. */
#pragma once

#include "view/findings/culprit.h"

/*
 * Appends where the memory of @culprit is and which code is behind it, and what that does not
 * prove. It sets the finding's stack and pid.
 */
void explain_memory(const struct inquiry *inquiry, struct finding *finding, struct culprit culprit);
/* Whether malloc gave each of its blocks a mapping. It must be among the holders. */
bool is_in_mapped_blocks(const struct scene *scene, struct culprit culprit);

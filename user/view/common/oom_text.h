/* Puts into words why the OOM killer came. */
#pragma once

#include "view/common/scene.h"

/* Sentences, each after a space; "" if the cause is unknown. The caller frees them. */
char *oom_text(const struct scene *scene, const struct process *victim);
/* Whether the victim had under half of the limit that fired. */
bool oom_is_bystander(const struct process *victim);

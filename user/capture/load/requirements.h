/* Whether this kernel and this user can run the probes, and what to do if not. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

struct bpf_object;

bool requirements_has_capability(int capability);

/* Returns the kernel's types, for the caller to free with btf__free(); or NULL. */
struct btf *requirements_check(struct error *error);

/* Lets an object that has just been opened load without CAP_SYS_ADMIN. */
void requirements_do_without_modules(struct bpf_object *object);

/* Explains an errno from loading or attaching. Returns -1. */
int requirements_explain(int error_number, const char *step, struct error *error);

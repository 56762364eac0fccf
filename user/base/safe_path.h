/* Finds the directory of a file that is to be written, past no link that another user controls. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

#include "base/error.h"

/* Returns an O_PATH descriptor of the directory that holds @path, or -1. */
int safe_path_open_parent(const char *path, struct error *error);
/* The last component of @path; "." if it ends in a slash. */
const char *safe_path_leaf(const char *path);

/* Whether the file is root's or our own. */
bool safe_path_trusts(const struct stat *status);

/* Counted, shared copies of texts: many VMAs name one file, and many stacks one function. */
#pragma once

#include "base/id_map.h"

/* A zeroed pool is empty. */
struct name_pool {
	struct id_map by_hash;
};

/* Every name must have been dropped. */
void name_pool_deinit(struct name_pool *pool);

/* The result is valid until it is given to name_pool_drop. */
const char *name_pool_hold(struct name_pool *pool, const char *text);
/* Holds a result of name_pool_hold once more. */
const char *name_pool_share(const char *name);
void name_pool_drop(struct name_pool *pool, const char *name);

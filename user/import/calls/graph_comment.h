/* What a comment in function_graph text can say: tags, or a CPU's capacity. */
#pragma once

#include "import/calls/graph_line.h"

/* Tags go to the innermost open call of the stack with @context. */
void graph_comment_send(struct call_sender *sender, const struct graph_line *line,
			uint64_t context);

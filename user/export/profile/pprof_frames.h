/* The frames of a pprof profile: its locations, their functions and mappings, and all its texts. */
#pragma once

#include "base/table.h"
#include "export/common/numbering.h"
#include "export/profile/protobuf.h"

struct pprof_frames {
	struct protobuf *profile;
	struct numbering strings, frames, modules;
};

/* @modules is the table of that name, or NULL. */
void pprof_frames_begin(struct pprof_frames *frames, struct protobuf *profile,
			const struct table *modules);
/* Adds the string table to the profile, and frees the rest. */
void pprof_frames_end(struct pprof_frames *frames);

/* The index of @text in the string table. */
uint64_t pprof_string(struct pprof_frames *frames, const char *text);
/* The id of the location of @frame, and all three are spelt as in a table. */
uint64_t pprof_location(struct pprof_frames *frames, const char *frame, const char *file,
			const char *line);

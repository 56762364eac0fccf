/* Understands one line of /proc/PID/maps or smaps. */
#pragma once

#include "event/usage.h"

enum maps_line_kind {
	MAPS_LINE_BLANK,
	MAPS_LINE_MAPPING,
	MAPS_LINE_BROKEN, /* it was meant for a mapping, and is not one */
	MAPS_LINE_DETAIL, /* "Rss: 12 kB" */
	MAPS_LINE_OTHER,
};

struct maps_line {
	enum maps_line_kind kind;
	struct vma_info vma;     /* of a mapping */
	const char *key, *value; /* of a detail */
	const char *problem;     /* of a broken line */
};

/* The result points into @text, which is changed. */
struct maps_line maps_line_parse(char *text);

/* The same for a line that must be a mapping, and is not padded. Returns what is wrong, or NULL. */
const char *maps_line_mapping(char *text, struct vma_info *vma);

/* Reads "12 kB". */
bool maps_line_size(const char *value, uint64_t *bytes);
/* The enum vma_flag bits in the value of VmFlags. */
uint32_t maps_line_flags(const char *value);
/* Adds to @use what a detail says of it, if anything. */
void maps_line_add_use(const char *key, const char *value, struct mapping_use_event *use);

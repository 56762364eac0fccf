/* An address space at one moment, in a bounded number of regions. */
#pragma once

#include "model/process/process.h"

#define REGION_SLICES 32
#define SHADE_FULL 9

/* One VMA, or neighbours that had to be drawn as one. */
struct picture_region {
	uint64_t start, end;
	struct sizes sizes;
	char *name;     /* this and the next two are those of its largest VMA */
	uint16_t flags; /* VMA_READ and so on */
	enum category category;
	/*
	 * A digit for each equal slice of it, from 0 (nothing resident) to SHADE_FULL (all). Equal
	 * digits throughout are written as one.
	 */
	char shades[REGION_SLICES + 1];
};

struct picture {
	uint64_t time_ns;
	uint64_t serial; /* of the process */
	uint32_t pid;
	char comm[COMM_SIZE];
	struct sizes sizes;
	ARRAY(struct picture_region) regions; /* in address order */
};

typedef ARRAY(struct picture) picture_list;

struct picture_budget {
	size_t processes;
	size_t regions; /* for all of them together; at least one for each */
	bool with_exited;
};

/* Of the largest address spaces in the list that starts at @targets. An exited one is as it was. */
picture_list pictures_take(const struct process *targets, uint64_t time_ns,
			   const struct picture_budget *budget);
void pictures_free(picture_list *pictures);

/* Whether @picture has a region that is the same in every respect. */
bool picture_has_region(const struct picture *picture, const struct picture_region *region);
/* Whether they differ in nothing but their times. */
bool pictures_equal(const picture_list *a, const picture_list *b);

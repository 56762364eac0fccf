#include "capture/calls/code_mappings.h"

#include <string.h>

#include "base/cleanup.h"
#include "event/io.h"

#define DELETED " (deleted)"
/* The kernel places no probe in a mapping that is writable or shared. */
#define CODE_PERMISSIONS " r-xp "

static bool parse_line(char *line, struct vma_info *vma)
{
	char *at = line;

	*vma = (struct vma_info){ .flags = VMA_FILE | VMA_READ | VMA_EXEC };
	vma->start = strtoull(at, &at, 16);
	vma->end = strtoull(at + 1, &at, 16);
	if (strncmp(at, CODE_PERMISSIONS, strlen(CODE_PERMISSIONS)) != 0)
		return false;
	vma->offset = strtoull(at + strlen(CODE_PERMISSIONS), &at, 16);

	uint32_t major = strtoul(at, &at, 16);
	uint32_t minor = strtoul(at + 1, &at, 16);

	vma->device = DEVICE_NUMBER(major, minor);
	vma->inode = strtoull(at, &at, 10);
	at += strspn(at, " ");

	size_t length = strcspn(at, "\n");

	if (length > strlen(DELETED) &&
	    strncmp(at + length - strlen(DELETED), DELETED, strlen(DELETED)) == 0) {
		vma->flags |= VMA_DELETED;
		length -= strlen(DELETED);
	}
	at[length] = '\0';
	vma->name = at;
	return vma->inode;
}

void code_mappings_read(struct code_mappings *mappings, uint32_t pid)
{
	AUTO_FREE char *path = xasprintf("/proc/%u/maps", pid);
	AUTO_FCLOSE FILE *maps = fopen(path, "re");
	AUTO_FREE char *line = NULL;
	struct vma_info vma;

	*mappings = (struct code_mappings){ 0 };
	for (size_t size = 0; maps && getline(&line, &size, maps) > 0;) {
		if (!parse_line(line, &vma))
			continue;
		vma.name = xstrdup(vma.name);
		ARRAY_PUSH(&mappings->vmas, vma);
	}
}

void code_mappings_clear(struct code_mappings *mappings)
{
	ARRAY_FOR_EACH(vma, &mappings->vmas)
		free((void *)vma->name);
	ARRAY_FREE(&mappings->vmas);
}

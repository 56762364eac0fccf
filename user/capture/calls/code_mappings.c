#include "capture/calls/code_mappings.h"

#include <string.h>

#include "host/maps_line.h"
#include "host/text_file.h"

void code_mappings_read(struct code_mappings *mappings, uint32_t pid)
{
	*mappings = (struct code_mappings){ 0 };
	FOR_EACH_LINE(maps, "/proc/%u/maps", pid) {
		struct vma_info vma = { 0 };

		/* The kernel places no probe in a mapping that is writable or shared. */
		if (maps_line_mapping(maps.line, &vma) || !vma.inode ||
		    (vma.flags & VMA_PERMISSIONS) != (VMA_READ | VMA_EXEC))
			continue;

		size_t suffix = vma.flags & VMA_DELETED ? strlen(" (deleted)") : 0;

		vma.name = xasprintf("%.*s", (int)(strlen(vma.name) - suffix), vma.name);
		ARRAY_PUSH(&mappings->vmas, vma);
	}
}

void code_mappings_clear(struct code_mappings *mappings)
{
	ARRAY_FOR_EACH(vma, &mappings->vmas)
		free((void *)vma->name);
	ARRAY_FREE(&mappings->vmas);
}

#include "host/family.h"

#include "base/cleanup.h"
#include "base/id_map.h"
#include "host/proc_text.h"

static void free_list(void *list)
{
	ARRAY_FREE((pid_list *)list);
	free(list);
}

/* Makes @children a map from each parent to its pid_list. */
static void list_children(struct id_map *children)
{
	AUTO_CLOSEDIR DIR *all = opendir("/proc");
	struct proc_status status;

	for (struct dirent *entry; all && (entry = readdir(all));) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

		if (!pid || pid == getpid() || !proc_read_status(pid, &status) ||
		    !status.has_memory)
			continue;

		pid_list *siblings = id_map_get(children, status.parent);

		if (!siblings)
			id_map_put(children, status.parent, siblings = NEW(pid_list));
		ARRAY_PUSH(siblings, pid);
	}
}

void family_add_descendants(pid_list *pids)
{
	struct id_map children = { 0 }, listed = { 0 };

	list_children(&children);
	ARRAY_FOR_EACH(pid, pids)
		id_map_put(&listed, *pid, pids);
	for (size_t i = 0; i < pids->count; i++) {
		const pid_list *own = id_map_get(&children, pids->items[i]);

		for (size_t child = 0; own && child < own->count; child++)
			if (!id_map_put(&listed, own->items[child], pids))
				ARRAY_PUSH(pids, own->items[child]);
	}
	id_map_clear(&children, free_list);
	id_map_clear(&listed, NULL);
}

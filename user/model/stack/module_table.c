#include "model/stack/module_table.h"

void module_table_deinit(struct module_table *table)
{
	ARRAY_FOR_EACH(module, &table->modules) {
		free((*module)->name);
		free((*module)->path);
		free((*module)->build_id);
	}
	ARRAY_FREE(&table->modules);
	id_map_clear(&table->by_name, free);
}

void module_table_add(struct module_table *table, const struct module_event *event)
{
	const char *name = basename(event->path);
	struct known_module *module = id_map_get(&table->by_name, hash_text(name));

	if (module) {
		module->ambiguous |= strcmp(module->build_id, event->build_id) != 0;
	} else if (table->modules.count < MODULE_TABLE_MAX) {
		module = NEW(struct known_module);
		*module = (struct known_module){ xstrdup(name), xstrdup(event->path),
						 xstrdup(event->build_id), false };
		ARRAY_PUSH(&table->modules, module);
		id_map_put(&table->by_name, hash_text(name), module);
	}
}

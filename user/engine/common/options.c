#include "engine/common/options.h"

#define MOST_SLOWEST 10000

void options_clear(struct options *options)
{
	thresholds_clear(&options->thresholds);
	call_options_clear(&options->calls);
	ARRAY_FREE(&options->files);
	probe_request_clear(&options->functions);
	ARRAY_FREE(&options->pids.ids);
	ARRAY_FREE(&options->shown_pids.ids);
	ARRAY_FREE(&options->tids.ids);
	ARRAY_FREE(&options->cpus.ids);
	ARRAY_FREE(&options->final_views.views);
	ARRAY_FREE(&options->live_views.views);
}

bool view_list_has(const struct view_list *list, const struct view *view)
{
	ARRAY_FOR_EACH(listed, &list->views)
		if (*listed == view)
			return true;
	return false;
}

struct model *options_create_model(const struct options *options)
{
	return model_create(&(struct model_options){ .count_all = options->count_all,
						     .filter = options->filter,
						     .calls = options->calls,
						     .slowest = MIN(options->top, MOST_SLOWEST) });
}

struct print_options options_for_printing(const struct options *options)
{
	return (struct print_options){ .top = options->top,
				       .table = options->table,
				       .weight = options->weight };
}

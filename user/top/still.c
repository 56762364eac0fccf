#include "top/still.h"

void still_clear(struct still *still)
{
	report_clear(&still->overview);
	report_clear(&still->detail);
}

void still_take(struct still *still, const struct view_context *context)
{
	still_clear(still);
	still->context = *context;
	view_render(view_find("summary"), context, &still->overview);
	view_render(&health_view, context, &still->overview);
}

void still_freeze(struct still *still)
{
	screens_make_all(&still->context, &still->overview);
}

const struct table *still_table(struct still *still, const struct screen_kind *kind,
				const struct focus *focus)
{
	const struct table *kept = report_find_table(&still->overview, kind->table);

	report_clear(&still->detail);
	if (kept)
		return kept;
	kind->make(&still->context, focus, &still->detail);
	return report_find_table(&still->detail, kind->table);
}

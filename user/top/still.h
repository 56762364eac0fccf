/* The tables of the moment that top shows. Most are made only when a screen asks for them. */
#pragma once

#include "top/screens.h"

/* A zeroed one shows nothing. */
struct still {
	struct view_context context;
	struct report overview; /* summary and health; when frozen, the tables of all screens */
	struct report detail;   /* of the latest screen */
};

void still_clear(struct still *still);

/* The model must outlast the still's use, and may change meanwhile. */
void still_take(struct still *still, const struct view_context *context);
/* Until the next still_take(), every screen shows the model as it is now. */
void still_freeze(struct still *still);

/* It may have rows outside @focus. It is valid until any of these functions is called again. */
const struct table *still_table(struct still *still, const struct screen_kind *kind,
				const struct focus *focus);

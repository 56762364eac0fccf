/* A view answers one question by turning the model into tables. */
#pragma once

#include "base/table.h"
#include "model/model.h"
#include "view/common/drill_down.h"

struct view_context {
	const struct model *model;
	const struct filter *filter;
	uint64_t time_ns;
	bool final;           /* the last report, as opposed to an interval's */
	uint32_t tlb_entries; /* 0 if not given */
	bool no_cmdline;
	enum audience audience;
	struct drill_down drill_down;
};

struct view {
	const char *name;
	const char *summary;     /* a few words for --help */
	uint32_t sources;        /* the optional ones that asking for this view turns on */
	bool needs_call_results; /* of mapping calls, which only the system call hooks see */
	bool needs_history;      /* see model_keep_history */
	/* The tables that only some inputs or options bring, ending with NULL; or NULL. */
	const char *const *occasional_tables;
	/* Adds the view's tables. It must not depend on having been called before. */
	void (*render)(const struct view_context *context, struct report *report);
	/*
	 * A view has either render or these two. A streaming view gives rows as events pass, so
	 * that none need be kept. It sees each event just before the model does.
	 */
	const struct table_schema *stream_schema;
	void (*stream)(const struct view_context *context, const struct event *event,
		       struct table *table);
};

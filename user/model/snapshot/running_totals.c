#include "model/snapshot/running_totals.h"

#include "base/search.h"

/* Where a mapping or one of its runs begins or ends. */
struct totals_edge {
	uint64_t address;
	size_t order; /* sums of doubles depend on it */
	const struct snapshot_mapping *mapping;
	const struct snapshot_run_event *run; /* NULL for the mapping itself */
	int sign;
};

struct totals_point {
	uint64_t address;
	struct measures before;   /* of all lower addresses */
	struct measures per_byte; /* from here to the next point */
};

void running_totals_clear(struct running_totals *totals)
{
	ARRAY_FREE(&totals->edges);
	ARRAY_FREE(&totals->points);
}

static void add_edges(struct running_totals *totals, const struct snapshot_mapping *mapping,
		      const struct snapshot_run_event *run)
{
	const struct snapshot_mapping_event *place = &mapping->place;
	uint64_t bias = place->start - place->elf_address;
	uint64_t start = (run ? run->start : place->start) - bias;
	uint64_t end = (run ? run->end : place->end) - bias;
	size_t order = totals->edges.count;

	ARRAY_PUSH(&totals->edges, (struct totals_edge){ start, order, mapping, run, 1 });
	ARRAY_PUSH(&totals->edges, (struct totals_edge){ end, order + 1, mapping, run, -1 });
}

void running_totals_add(struct running_totals *totals, const struct snapshot_mapping *mapping)
{
	if (!mapping->place.loaded)
		return;
	add_edges(totals, mapping, NULL);
	ARRAY_FOR_EACH(run, &mapping->runs)
		add_edges(totals, mapping, run);
}

static int compare_edges(const void *left, const void *right)
{
	const struct totals_edge *a = left, *b = right;

	return COMPARE(a->address, b->address) ?: COMPARE(a->order, b->order);
}

static struct measures total_at(const struct totals_point *point, uint64_t address)
{
	struct measures total = point->before;

	measures_add(&total, &point->per_byte, (double)(address - point->address));
	return total;
}

void running_totals_finish(struct running_totals *totals)
{
	static const struct measures address_space = { .of[MEASURE_VM] = 1 };
	struct totals_point point = { 0 };

	ARRAY_SORT(&totals->edges, compare_edges);
	ARRAY_FOR_EACH(edge, &totals->edges) {
		struct measures change =
			edge->run ? measures_per_byte(&edge->mapping->place, edge->run)
				  : address_space;

		if (edge->address != point.address) {
			ARRAY_PUSH(&totals->points, point);
			point.before = total_at(&point, edge->address);
			point.address = edge->address;
		}
		measures_add(&point.per_byte, &change, edge->sign);
		/*
		 * Fractions that were added and taken away leave dust, which a wide gap magnifies.
		 */
		if (point.per_byte.of[MEASURE_MAPPED] == 0)
			point.per_byte = (struct measures){ .of[MEASURE_VM] =
								    point.per_byte.of[MEASURE_VM] };
	}
	ARRAY_PUSH(&totals->points, point);
	ARRAY_FREE(&totals->edges);
}

/* The first point is at 0. */
static struct measures total_below(const struct running_totals *totals, uint64_t address)
{
	size_t count = ARRAY_COUNT_UP_TO(&totals->points, address, address);

	return total_at(&totals->points.items[count - 1], address);
}

struct measures running_totals_measure(const struct running_totals *totals, uint64_t start,
				       uint64_t end)
{
	struct measures measures = total_below(totals, end);
	struct measures below = total_below(totals, start);

	measures_add(&measures, &below, -1);
	return measures;
}

#include "model/memory/map/holdings.h"

#include "base/array.h"

#define FIRST_SWEEP_ROWS 1024

static void free_row(struct holdings *holdings, struct holding *row)
{
	name_pool_drop(holdings->names, row->name);
	free(row);
}

void holdings_deinit(struct holdings *holdings)
{
	ID_MAP_FOR_EACH(struct holding, row, &holdings->rows)
		free_row(holdings, row);
	id_map_clear(&holdings->rows, NULL);
}

static void sweep(struct holdings *holdings)
{
	struct id_map kept = { 0 };

	ID_MAP_FOR_EACH(struct holding, row, &holdings->rows)
		if (row->now.mapped_bytes || holding_at_peak(holdings, row).mapped_bytes)
			id_map_put(&kept, id_map_key_at(&holdings->rows, row_position), row);
		else
			free_row(holdings, row);
	id_map_clear(&holdings->rows, NULL);
	holdings->rows = kept;
	holdings->sweep_at = MAX(2 * kept.count, FIRST_SWEEP_ROWS);
}

struct holding *holdings_row(struct holdings *holdings, const struct holder *holder,
			     const struct creation *creation)
{
	uint64_t key = hash_combine(hash_combine(hash_u64(holder->space), (uintptr_t)holder->name),
				    (uint64_t)creation->agent << 32 | creation->stack);
	struct holding *row = id_map_get(&holdings->rows, key);

	if (!row) {
		if (holdings->rows.count >= holdings->sweep_at)
			sweep(holdings);
		row = NEW(struct holding);
		*row = (struct holding){ .pid = holder->pid,
					 .stack = creation->stack,
					 .agent = creation->agent,
					 .is_file = holder->is_file,
					 .name = name_pool_share(holder->name) };
		id_map_put(&holdings->rows, key, row);
	}
	row->stack = creation->stack; /* which may have been dropped while the row was empty */
	row->estimated |= creation->estimated;
	return row;
}

void holdings_restart(struct holdings *holdings, uint64_t time_ns)
{
	holdings_mark_peak(holdings);
	holdings->start_ns = holdings->marked_ns[0] = holdings->marked_ns[1] = time_ns;
	ID_MAP_FOR_EACH(struct holding, row, &holdings->rows)
		row->start_bytes = row->marked_bytes[0] = row->marked_bytes[1] =
			row->now.resident_bytes;
}

void holdings_tick(struct holdings *holdings, uint64_t time_ns)
{
	uint64_t since_ns = holdings->marked_ns[1] - holdings->start_ns;

	if (time_ns < holdings->marked_ns[1] ||
	    time_ns - holdings->marked_ns[1] < since_ns - since_ns / 8)
		return;
	holdings->marked_ns[0] = holdings->marked_ns[1];
	holdings->marked_ns[1] = time_ns;
	ID_MAP_FOR_EACH(struct holding, row, &holdings->rows) {
		row->marked_bytes[0] = row->marked_bytes[1];
		row->marked_bytes[1] = row->now.resident_bytes;
	}
}

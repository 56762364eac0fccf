#include "model/io/ledger.h"

/* A fold halves the idle rows, which spreads the cost of its sort over many additions. */
#define IDLE_ROWS_PER_KEPT 4

struct candidate {
	uint64_t weight;
	struct ledger_row *row;
};

void ledger_init(struct ledger *ledger, size_t keep, void (*deinit_row)(void *row))
{
	*ledger = (struct ledger){ .keep = keep, .deinit_row = deinit_row };
	TAILQ_INIT(&ledger->held);
	TAILQ_INIT(&ledger->idle);
}

static void free_rows(const struct ledger *ledger, const struct ledger_list *list)
{
	for (struct ledger_row *row = TAILQ_FIRST(list), *next; row; row = next) {
		next = TAILQ_NEXT(row, link);
		ledger->deinit_row(row);
		free(row);
	}
}

void ledger_deinit(struct ledger *ledger)
{
	free_rows(ledger, &ledger->held);
	free_rows(ledger, &ledger->idle);
	id_map_clear(&ledger->by_key, NULL);
}

static void enter_idle(struct ledger_row *row)
{
	TAILQ_INSERT_TAIL(&row->ledger->idle, row, link);
	row->ledger->idle_count++;
}

static void leave_idle(struct ledger_row *row)
{
	TAILQ_REMOVE(&row->ledger->idle, row, link);
	row->ledger->idle_count--;
}

static int heaviest_first(const void *left, const void *right)
{
	const struct candidate *a = left;
	const struct candidate *b = right;

	if (a->weight != b->weight)
		return COMPARE(b->weight, a->weight);
	return COMPARE(a->row->number, b->row->number);
}

static void fold(struct ledger *ledger)
{
	size_t count = ledger->idle_count - ledger->keep;
	struct candidate *candidates = xcalloc(count, sizeof(*candidates));
	struct ledger_row *row = TAILQ_FIRST(&ledger->idle);

	for (size_t i = 0; i < count; i++, row = TAILQ_NEXT(row, link))
		candidates[i] = (struct candidate){ io_usage_weight(&row->usage), row };
	qsort(candidates, count, sizeof(*candidates), heaviest_first);
	for (size_t i = ledger->keep; i < count; i++) {
		row = candidates[i].row;
		io_usage_add(&ledger->others, &row->usage);
		ledger_change_key(row, LEDGER_NO_KEY);
		leave_idle(row);
		ledger->deinit_row(row);
		free(row);
	}
	free(candidates);
}

void *ledger_add(struct ledger *ledger, uint64_t key, size_t size)
{
	if (ledger->idle_count >= IDLE_ROWS_PER_KEPT * ledger->keep)
		fold(ledger);

	struct ledger_row *row = xcalloc(1, size);

	row->ledger = ledger;
	row->key = LEDGER_NO_KEY;
	row->number = ++ledger->rows_added;
	ledger_change_key(row, key);
	enter_idle(row);
	return row;
}

void ledger_change_key(struct ledger_row *row, uint64_t key)
{
	struct id_map *by_key = &row->ledger->by_key;

	if (row->key != LEDGER_NO_KEY)
		id_map_remove(by_key, row->key);
	row->key = key;

	struct ledger_row *displaced = key == LEDGER_NO_KEY ? NULL : id_map_put(by_key, key, row);

	if (displaced)
		displaced->key = LEDGER_NO_KEY;
}

void ledger_touch(struct ledger_row *row)
{
	if (row->holders)
		return;
	leave_idle(row);
	enter_idle(row);
}

void ledger_hold(struct ledger_row *row)
{
	if (row->holders++)
		return;
	leave_idle(row);
	TAILQ_INSERT_TAIL(&row->ledger->held, row, link);
}

void ledger_release(struct ledger_row *row)
{
	if (--row->holders)
		return;
	TAILQ_REMOVE(&row->ledger->held, row, link);
	enter_idle(row);
}

static struct ledger_row *next_row(const struct ledger *ledger, const struct ledger_row *row)
{
	struct ledger_row *next = row ? TAILQ_NEXT(row, link) : TAILQ_FIRST(&ledger->held);

	return next || (row && !row->holders) ? next : TAILQ_FIRST(&ledger->idle);
}

void ledger_reset_usage(struct ledger *ledger)
{
	for (struct ledger_row *row = NULL; (row = next_row(ledger, row));)
		row->usage = (struct io_usage){ 0 };
	ledger->others = (struct io_usage){ 0 };
}

const void *ledger_next(const struct ledger *ledger, const void *row)
{
	return next_row(ledger, row);
}

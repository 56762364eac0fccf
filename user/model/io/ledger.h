/*
 * Rows of I/O usage in bounded memory. A row stays while anything holds it, as an open descriptor
 * holds its file. When idle rows pile up, all but the heaviest and the latest are folded into one
 * sum, so the rows and that sum always add up to the exact total.
 */
#pragma once

#include <sys/queue.h>

#include "base/array.h"
#include "base/id_map.h"
#include "model/io/usage.h"

#define LEDGER_NO_KEY UINT64_MAX

/* The first member of each row. */
struct ledger_row {
	struct ledger *ledger;
	TAILQ_ENTRY(ledger_row) link;
	uint64_t key;
	uint64_t number; /* counts up from 1 in its ledger */
	uint64_t holders;
	struct io_usage usage;
};

TAILQ_HEAD(ledger_list, ledger_row);

/* It points into itself, so it must not be moved. */
struct ledger {
	size_t keep; /* a fold spares this many heavy rows, and as many recent ones */
	void (*deinit_row)(void *row);
	struct id_map by_key;
	struct ledger_list held, idle; /* the idle ones from least to most recently used */
	size_t idle_count;
	uint64_t rows_added;
	struct io_usage others;
};

void ledger_init(struct ledger *ledger, size_t keep, void (*deinit_row)(void *row));
void ledger_deinit(struct ledger *ledger);

/* A zeroed, idle row of @size bytes that takes over @key. Older idle rows may be freed. */
void *ledger_add(struct ledger *ledger, uint64_t key, size_t size);

static inline void *ledger_find(const struct ledger *ledger, uint64_t key)
{
	return id_map_get(&ledger->by_key, key);
}

void ledger_change_key(struct ledger_row *row, uint64_t key);
/* Marks the row as recently used. */
void ledger_touch(struct ledger_row *row);
void ledger_hold(struct ledger_row *row);
void ledger_release(struct ledger_row *row);

void ledger_reset_usage(struct ledger *ledger);

/* Every row in turn, then NULL. Start with a NULL @row. */
const void *ledger_next(const struct ledger *ledger, const void *row);

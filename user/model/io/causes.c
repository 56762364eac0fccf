#include "model/io/causes.h"

#include <string.h>

#define KEPT_CAUSES 2048

static void deinit_cause(void *row)
{
	struct io_cause *cause = row;

	ledger_release(&cause->process->row);
	if (cause->file)
		ledger_release(&cause->file->row);
}

void io_causes_init(struct io_causes *causes)
{
	*causes = (struct io_causes){ 0 };
	ledger_init(&causes->rows, KEPT_CAUSES, deinit_cause);
}

void io_causes_deinit(struct io_causes *causes)
{
	ledger_deinit(&causes->rows);
}

void io_causes_reset_activity(struct io_causes *causes)
{
	ledger_reset_usage(&causes->rows);
	memset(causes->by_reason, 0, sizeof(causes->by_reason));
}

enum io_basis io_basis_of(const struct event *block_event)
{
	const struct block_event *block = &block_event->block;

	if (!block_event->pid)
		return block->reason == REASON_METADATA ? BASIS_JOURNAL : BASIS_NONE;
	if (block->reason == REASON_WRITEBACK)
		return BASIS_DIRTIER;
	if (block->reason == REASON_SWAP && block->operation == BLOCK_WRITE)
		return BASIS_PAGE_OWNER;
	return BASIS_SUBMITTER;
}

const char *io_basis_name(enum io_basis basis)
{
	static const char *const names[BASES] = { "submitter", "dirtier", "page owner", "journal",
						  "no one" };

	return names[basis];
}

static struct io_cause *get_cause(struct io_causes *causes, struct io_process *process,
				  struct io_file *file, enum block_reason reason,
				  enum io_basis basis)
{
	uint64_t owner = hash_combine(hash_u64(process->row.number), file ? file->row.number : 0);
	uint64_t key = hash_combine(owner, (uint64_t)reason * BASES + basis);
	struct io_cause *cause = ledger_find(&causes->rows, key);

	if (cause && cause->process == process && cause->file == file) {
		ledger_touch(&cause->row);
		return cause;
	}
	cause = ledger_add(&causes->rows, key, sizeof(*cause));
	cause->process = process;
	cause->file = file;
	cause->reason = reason;
	cause->basis = basis;
	ledger_hold(&process->row);
	if (file)
		ledger_hold(&file->row);
	return cause;
}

void io_causes_count(struct io_causes *causes, const struct event *block_event,
		     struct io_process *process, struct io_file *file)
{
	const struct block_event *block = &block_event->block;
	enum io_basis basis = io_basis_of(block_event);

	io_usage_count_block(&causes->by_reason[block->reason][basis], block);
	if (process)
		io_usage_count_block(
			&get_cause(causes, process, file, block->reason, basis)->row.usage, block);
}

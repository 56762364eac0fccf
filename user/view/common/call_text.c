#include "view/common/call_text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/macros.h"
#include "base/units.h"
#include "model/memory/advice.h"

struct named_value {
	uint32_t value;
	const char *name;
};

static const struct named_value map_flags[] = {
	{ MAP_SHARED, "shared" },       { MAP_ANONYMOUS, "anon" },
	{ MAP_FIXED, "fixed" },         { MAP_FIXED_NOREPLACE, "fixed_noreplace" },
	{ MAP_NORESERVE, "noreserve" }, { MAP_POPULATE, "populate" },
	{ MAP_LOCKED, "locked" },       { MAP_STACK, "stack" },
	{ MAP_GROWSDOWN, "growsdown" }, { MAP_HUGETLB, "hugetlb" },
};

static const struct named_value advice[] = {
	{ MADV_NORMAL, "normal" },
	{ MADV_RANDOM, "random" },
	{ MADV_SEQUENTIAL, "sequential" },
	{ MADV_WILLNEED, "willneed" },
	{ MADV_DONTNEED, "dontneed" },
	{ MADV_FREE, "free" },
	{ MADV_REMOVE, "remove" },
	{ MADV_DONTFORK, "dontfork" },
	{ MADV_DOFORK, "dofork" },
	{ MADV_MERGEABLE, "mergeable" },
	{ MADV_UNMERGEABLE, "unmergeable" },
	{ MADV_HUGEPAGE, "hugepage" },
	{ MADV_NOHUGEPAGE, "nohugepage" },
	{ MADV_DONTDUMP, "dontdump" },
	{ MADV_DODUMP, "dodump" },
	{ MADV_WIPEONFORK, "wipeonfork" },
	{ MADV_KEEPONFORK, "keeponfork" },
	{ MADV_COLD, "cold" },
	{ MADV_PAGEOUT, "pageout" },
	{ MADV_POPULATE_READ, "populate_read" },
	{ MADV_POPULATE_WRITE, "populate_write" },
	{ MADV_DONTNEED_LOCKED, "dontneed_locked" },
	{ MADV_COLLAPSE, "collapse" },
};

static void spell_protection(struct call_text *result, const struct map_call_event *call)
{
	/* The longest text, with every flag, fits. */
	char *end = result->text + sprintf(result->text, "%c%c%c",
					   call->protection & PROT_READ ? 'r' : '-',
					   call->protection & PROT_WRITE ? 'w' : '-',
					   call->protection & PROT_EXEC ? 'x' : '-');

	for (size_t i = 0; call->call == MAP_CALL_MMAP && i < ARRAY_SIZE(map_flags); i++)
		if (call->flags & map_flags[i].value)
			end = stpcpy(stpcpy(end, " "), map_flags[i].name);
}

static void spell_advice(struct call_text *result, uint32_t value)
{
	snprintf(result->text, sizeof(result->text), "advice %" PRIu32, value);
	for (size_t i = 0; i < ARRAY_SIZE(advice); i++)
		if (advice[i].value == value)
			snprintf(result->text, sizeof(result->text), "%s", advice[i].name);
}

struct call_text call_arguments(const struct map_call_event *call)
{
	struct call_text result = { "" };

	if (call->call == MAP_CALL_MMAP || call->call == MAP_CALL_MPROTECT)
		spell_protection(&result, call);
	else if (call->call == MAP_CALL_MADVISE || call->call == MAP_CALL_PROCESS_MADVISE)
		spell_advice(&result, call->flags);
	else if (call->call == MAP_CALL_MREMAP && !call->error)
		snprintf(result.text, sizeof(result.text), "to %s at %" PRIx64,
			 units_bytes(call->new_length).text, call->new_address);
	else if (call->call == MAP_CALL_BRK && call->length)
		snprintf(result.text, sizeof(result.text), "%s",
			 call->new_length ? "grow" : "shrink");
	return result;
}

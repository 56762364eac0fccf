#include "capture/calls/copies.h"

#include <string.h>
#include <unistd.h>

#include "host/code_patch.h"
#include "host/procfs.h"

#ifdef __x86_64__
static const uint8_t breakpoint[] = { 0xcc };
#else
static const uint8_t breakpoint[] = { 0xa0, 0x00, 0x20, 0xd4 };
#endif

/* Aligned, so that it lies in one page. It tells a copy from other code. */
#define COMPARED_BYTES 32

void copies_begin_survey(struct probed_mappings *mappings)
{
	ARRAY_FOR_EACH(mapping, &mappings->list)
		mapping->is_present = false;
}

void copies_note_mapping(struct probed_mappings *mappings, const struct vma_info *vma,
			 const struct probed_file *file)
{
	ARRAY_FOR_EACH(known, &mappings->list)
		if (known->start == vma->start && known->end == vma->end && known->file == file) {
			known->is_present = true;
			return;
		}
	ARRAY_PUSH(&mappings->list,
		   (struct probed_mapping){ vma->start, vma->end, vma->offset, file, true });
}

void copies_watch(const struct probed_mappings *mappings, const struct call_programs *programs,
		  uint32_t pid)
{
	struct probed_ranges watched = { 0 };

	for (size_t i = 0; i < mappings->list.count; i++) {
		const struct probed_mapping *mapping = &mappings->list.items[i];
		__typeof__(&watched.ranges[0]) range = &watched.ranges[MIN(i, PROBED_RANGES - 1)];

		range->start = MIN(range->start ?: mapping->start, mapping->start);
		range->end = MAX(range->end, mapping->end);
	}
	probe_map_put(&programs->probed_code, &pid, &watched);
}

void copies_forget(struct probed_mappings *mappings, const struct call_programs *programs,
		   uint32_t pid)
{
	if (mappings->list.count)
		probe_map_delete(&programs->probed_code, &pid);
	ARRAY_FREE(&mappings->list);
}

static bool is_breakpoint(const uint8_t *code)
{
	return memcmp(code, breakpoint, sizeof(breakpoint)) == 0;
}

static bool is_copy(const uint8_t *code, const uint8_t *original)
{
	for (size_t at = 0; at < COMPARED_BYTES; at += sizeof(breakpoint))
		if (memcmp(code + at, original + at, sizeof(breakpoint)) != 0 &&
		    !is_breakpoint(code + at))
			return false;
	return true;
}

struct mending {
	struct code_patcher patcher;
	uint64_t found, mended;
};

static void mend_site(struct mending *mending, const struct probed_mapping *mapping,
		      uint64_t offset)
{
	uint8_t code[COMPARED_BYTES], original[COMPARED_BYTES];
	size_t within = offset % COMPARED_BYTES;
	off_t address = (off_t)(mapping->start + offset - mapping->offset);

	if (offset - mapping->offset >= mapping->end - mapping->start ||
	    pread(mending->patcher.memory, code, sizeof(code), address - (off_t)within) !=
		    sizeof(code) ||
	    pread(mapping->file->descriptor, original, sizeof(original),
		  (off_t)(offset - within)) != sizeof(original) ||
	    !is_breakpoint(code + within) || !is_copy(code, original))
		return;
	mending->found++;
	mending->mended += code_patcher_write(&mending->patcher, address, original + within,
					      sizeof(breakpoint));
}

/* A part that is still the file's keeps its probes, which the kernel knows. */
static bool is_still_probed(const struct probed_mappings *mappings, uint64_t address)
{
	ARRAY_FOR_EACH(mapping, &mappings->list)
		if (mapping->is_present && address >= mapping->start && address < mapping->end)
			return true;
	return false;
}

bool copies_mend(struct probed_mappings *mappings, uint32_t pid, struct error *news)
{
	struct mending mending = { .patcher = code_patcher_open(procfs_live_thread(pid)) };
	const char *name = NULL;

	ARRAY_FOR_EACH(mapping, &mappings->list) {
		uint64_t found = mending.found;

		ARRAY_FOR_EACH(batch, &mapping->file->batches)
			ARRAY_FOR_EACH(site, &batch->sites)
				if (!mapping->is_present &&
				    !is_still_probed(mappings, mapping->start + site->offset -
								       mapping->offset))
					mend_site(&mending, mapping, site->offset);
		name = mending.found > found ? basename(mapping->file->path) : name;
	}
	code_patcher_close(&mending.patcher);
	if (name)
		error_set(news,
			  "process %u has moved the code of %s to anonymous memory, where no probe "
			  "can follow, so "
			  "later calls are not counted%s",
			  pid, name,
			  mending.mended < mending.found ? "; the kernel refuses to let vmbpf take "
							   "the breakpoints out, so it may crash"
							 : "");
	return !name;
}

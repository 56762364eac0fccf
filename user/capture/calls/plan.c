#include "capture/calls/plan.h"

#include <string.h>

#include "base/cleanup.h"
#include "capture/calls/entry.h"

#define STUB_BYTES 16

struct known_piece {
	struct piece piece;
	const char *refusal;
};

static void free_piece(void *known)
{
	piece_clear(&((struct known_piece *)known)->piece);
	free(known);
}

void planner_deinit(struct planner *planner)
{
	id_map_clear(&planner->functions, NULL);
	id_map_clear(&planner->pieces, free_piece);
	ARRAY_FREE(&planner->queue);
}

static const char *decode(struct planner *planner, struct piece *piece, struct extent extent)
{
	if (extent.end - extent.start > MAX_PIECE_BYTES)
		return "it is longer than a megabyte";

	AUTO_FREE uint8_t *code = code_file_read(planner->file, extent);

	return code ? piece_decode(piece, planner->disassembler, code, extent)
		    : "its code is not in the file";
}

/* NULL if nothing says where the code around @address starts and ends. */
static const struct known_piece *piece_around(struct planner *planner, uint64_t address)
{
	struct extent extent;

	if (!code_file_extent(planner->file, address, &extent))
		return NULL;

	struct known_piece *known = id_map_get(&planner->pieces, extent.start);

	if (!known) {
		id_map_put(&planner->pieces, extent.start, known = NEW(struct known_piece));
		known->refusal = decode(planner, &known->piece, extent);
	}
	return known;
}

const char *planner_check_function(struct planner *planner, uint64_t address)
{
	const struct known_piece *known = piece_around(planner, address);

	if (!known || known->refusal)
		return known ? known->refusal : "the file does not say where it ends";
	if (known->piece.extent.start != address)
		return "it starts inside another function";
	return piece_entry(&known->piece) ? NULL : "its first instruction cannot take a probe";
}

bool planner_follow(struct planner *planner, uint64_t address)
{
	const struct known_piece *known = piece_around(planner, address);

	if (!known || known->refusal || !piece_find(&known->piece, address))
		return false;
	if (!id_map_put(planner->planned, known->piece.extent.start, planner->planned))
		ARRAY_PUSH(&planner->queue, &known->piece);
	return true;
}

void planner_add_function(struct planner *planner, uint64_t address, uint32_t number)
{
	id_map_put(&planner->functions, address, (void *)(uintptr_t)number);
	planner_follow(planner, address);
}

static uint32_t function_at(const struct planner *planner, uint64_t start)
{
	return (uintptr_t)id_map_get(&planner->functions, start);
}

/* 0 if the slot has no name, or there are too many. */
static uint32_t import_in_slot(struct planner *planner, uint64_t slot)
{
	struct imports *imports = planner->imports;
	char name[SYMBOL_NAME_SIZE];

	if (!code_file_import(planner->file, slot, name))
		return 0;
	for (size_t i = 0; i < imports->names.count; i++)
		if (strcmp(imports->names.items[i], name) == 0)
			return i + 1;
	if (imports->names.count + 1 == MAX_IMPORTS)
		return 0;
	ARRAY_PUSH(&imports->names, xstrdup(name));
	return imports->names.count;
}

static uint32_t import_of_stub(struct planner *planner, uint64_t stub)
{
	AUTO_FREE uint8_t *code =
		code_file_read(planner->file, (struct extent){ stub, stub + STUB_BYTES });
	struct instruction step = { .flow = FLOW_ONWARD };

	for (size_t at = 0; code && at < STUB_BYTES && step.flow == FLOW_ONWARD; at += step.size)
		if (!instruction_decode(planner->disassembler, code + at, STUB_BYTES - at,
					stub + at, &step))
			return 0;
	return step.flow == FLOW_JUMP_BY_SLOT ? import_in_slot(planner, step.target) : 0;
}

/* Whether @jump leads to the entry probe of a function whose call may be the open one. */
static bool leads_to_entry(struct planner *planner, const struct piece *from,
			   const struct instruction *jump)
{
	const struct known_piece *to = piece_around(planner, jump->target);
	const struct piece *piece = piece_covers(from, jump->target) ? from
				    : to                             ? &to->piece
								     : NULL;

	if (!piece || !function_at(planner, piece->extent.start) ||
	    (piece != from && function_at(planner, from->extent.start)))
		return false;
	return jump->target <= piece_entry(piece)->address;
}

/* A call ends at a jump only where the code that it leads to cannot be followed. */
static union site_cookie meaning_of_jump(struct planner *planner, const struct piece *piece,
					 const struct instruction *jump)
{
	if (code_file_is_stub(planner->file, jump->target))
		return (union site_cookie){ .roles = SITE_EXIT,
					    .import = import_of_stub(planner, jump->target) };
	if (!piece_covers(piece, jump->target) && !planner_follow(planner, jump->target))
		return (union site_cookie){
			.roles =
				code_file_has_frame_at(planner->file, jump->address) ? 0 : SITE_EXIT
		};
	return (union site_cookie){ .roles =
					    leads_to_entry(planner, piece, jump) ? SITE_AGAIN : 0 };
}

static union site_cookie meaning_of(struct planner *planner, const struct piece *piece,
				    const struct instruction *instruction)
{
	switch (instruction->flow) {
	case FLOW_RETURN:
		return (union site_cookie){ .roles = SITE_EXIT };
	case FLOW_JUMP:
	case FLOW_BRANCH:
		return meaning_of_jump(planner, piece, instruction);
	case FLOW_JUMP_BY_SLOT:
		return (union site_cookie){ .roles = SITE_EXIT,
					    .import =
						    import_in_slot(planner, instruction->target) };
	case FLOW_JUMP_BY_POINTER: /* Go makes no tail calls, and has no such unwind table */
		if (!planner->file->is_go &&
		    !code_file_has_frame_at(planner->file, instruction->address))
			return (union site_cookie){ .roles = SITE_EXIT };
		break;
	default:
		break;
	}
	return (union site_cookie){ 0 };
}

static bool loops_to_entry(const struct piece *piece, const struct instruction *entry)
{
	ARRAY_FOR_EACH(instruction, &piece->instructions)
		if (instruction->flow == FLOW_BRANCH && piece_covers(piece, instruction->target) &&
		    instruction->target <= entry->address)
			return true;
	return false;
}

static void plan_piece(struct planner *planner, const struct piece *piece, struct batch *batch)
{
	uint32_t function = function_at(planner, piece->extent.start);
	const struct instruction *entry = function ? entry_choose(planner->file, piece) : NULL;

	ARRAY_FOR_EACH(instruction, &piece->instructions) {
		struct site site = { .cookie = meaning_of(planner, piece, instruction) };

		/* A probe on a branch fires whether or not it is taken. */
		if (instruction->flow == FLOW_BRANCH || instruction->is_unsafe)
			site.cookie.value = 0;
		if (instruction == entry)
			site.cookie.roles |=
				SITE_ENTRY | (loops_to_entry(piece, entry) ? SITE_LOOP : 0);
		if (!site.cookie.roles ||
		    !elf_file_offset_of(planner->file->elf, instruction->address, &site.offset))
			continue;
		site.cookie.roles |= planner->file->is_go ? SITE_GO : 0;
		site.cookie.function = function;
		ARRAY_PUSH(&batch->sites, site);
	}
	if (piece_falls_through(piece))
		planner_follow(planner, piece->extent.end);
}

static int compare_sites(const void *left, const void *right)
{
	const struct site *a = left, *b = right;

	return COMPARE(a->offset, b->offset) ?: COMPARE(a->cookie.function, b->cookie.function);
}

/* Pieces overlap where assembly gives a function several ways in. */
static void merge_sites(struct batch *batch)
{
	struct site *kept = batch->sites.items;

	ARRAY_SORT(&batch->sites, compare_sites);
	ARRAY_FOR_EACH(site, &batch->sites) {
		if (site->offset != kept->offset)
			*++kept = *site;
		if (site->cookie.roles & SITE_ENTRY)
			kept->cookie.function = site->cookie.function;
		kept->cookie.roles |= site->cookie.roles;
	}
	batch->sites.count = kept ? kept - batch->sites.items + 1 : 0;
}

struct batch planner_finish(struct planner *planner)
{
	struct batch batch = { 0 };

	while (planner->queue.count)
		plan_piece(planner, planner->queue.items[--planner->queue.count], &batch);
	merge_sites(&batch);
	return batch;
}

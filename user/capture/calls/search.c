#include "capture/calls/search.h"

#include <fnmatch.h>
#include <string.h>

#include "base/cleanup.h"
#include "symbols/elf/demangle.h"
#include "symbols/elf/ifunc.h"

struct match {
	const struct code_symbol *symbol;
	struct wish *wish;
	char *name;
};

struct search {
	struct planner *planner;
	struct wishes *wishes;
	const char *module;
	ARRAY(struct wish *) applicable;
	ARRAY(struct match) matches;
	size_t addresses; /* that differ, among the matches */
	struct ifunc_targets variants;
	int added;
};

static const char *danger_of(const char *name)
{
	static const struct {
		const char *glob, *reason;
	} dangers[] = {
		{ "Builtins_*", "V8 copies this code, and would copy the breakpoint too" },
		{ "__restore_rt", "unwinders know a signal frame by its very bytes" },
		{ "runtime.sigreturn*", "unwinders know a signal frame by its very bytes" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(dangers); i++)
		if (fnmatch(dangers[i].glob, name, 0) == 0)
			return dangers[i].reason;
	return NULL;
}

/* Where a suffix starts that the compiler gave its own copy or part of a function; or the end. */
static size_t stem_length(const char *symbol)
{
	static const char *const suffixes[] = { ".isra.",     ".constprop.", ".part.",
						".lto_priv.", ".llvm.",      ".__uniq." };
	size_t length = strlen(symbol);

	for (size_t i = 0; strchr(symbol, '.') && i < ARRAY_SIZE(suffixes); i++) {
		const char *suffix = strstr(symbol, suffixes[i]);

		if (suffix)
			length = MIN(length, (size_t)(suffix - symbol));
	}
	return length;
}

/* A function jumps to its cold part; nothing calls it. */
static bool is_cold_part(const char *symbol)
{
	return fnmatch("*.cold", symbol, 0) == 0 || fnmatch("*.cold.[0-9]*", symbol, 0) == 0;
}

static void match_symbol(struct search *search, const struct code_symbol *symbol)
{
	AUTO_FREE char *stem = xasprintf("%.*s", (int)stem_length(symbol->name), symbol->name);
	AUTO_FREE char *name = demangle(stem);

	ARRAY_FOR_EACH(item, &search->applicable) {
		struct wish *wish = *item;
		size_t count = search->matches.count;

		/* A glob is for names as they are written; "_Z*" and the like are for symbols. */
		if (!pattern_matches_name(wish->pattern, name) &&
		    !(*wish->pattern->function != '*' &&
		      pattern_matches_name(wish->pattern, symbol->name))) {
			wish_consider(wish, name);
			continue;
		}
		search->addresses += !count || search->matches.items[count - 1].symbol->address !=
						       symbol->address;
		/* The rest of a split function is called by its head, so it keeps a name of its
		 * own. */
		ARRAY_PUSH(
			&search->matches,
			(struct match){ symbol, wish,
					xasprintf("%s%s", name,
						  strstr(symbol->name, ".part.") ? ".part" : "") });
	}
}

static void grant(struct search *search, const struct match *match, uint64_t address)
{
	const char *refusal =
		danger_of(match->name) ?: planner_check_function(search->planner, address);

	if (refusal) {
		wish_refuse(match->wish, match->name, search->module, refusal);
		return;
	}
	match->wish->granted = true;
	if (id_map_get(&search->planner->functions, address))
		return;
	planner_add_function(
		search->planner, address,
		wishes_add_function(search->wishes, match->name, search->module, false));
	search->added++;
}

/* glibc picks one of several variants of such a function for the processor; all get probes. */
static void grant_variants(struct search *search, const struct match *match)
{
	const struct code_file *file = search->planner->file;
	char name[SYMBOL_NAME_SIZE];
	struct extent extent;
	bool found = false;

	if (!search->variants.symbols.elf)
		ifunc_targets_init(&search->variants, file->elf, search->module);
	ARRAY_FOR_EACH(variant, &search->variants.targets) {
		elf_symbols_name(&search->variants.symbols, variant->name_offset, name);
		if (strcmp(name, match->symbol->name) != 0 ||
		    !code_file_extent(file, variant->address, &extent) ||
		    extent.start != variant->address)
			continue;
		found = true;
		grant(search, match, variant->address);
	}
	if (!found)
		wish_refuse(match->wish, match->name, search->module,
			    "its code is chosen at load time; name the variant instead");
}

int search_file(struct planner *planner, struct wishes *wishes, const char *path, size_t room)
{
	struct search search = { planner, wishes, .module = basename(path) };

	ARRAY_FOR_EACH(wish, &wishes->list)
		if (!wish->kernel && pattern_matches_file(wish->pattern, path))
			ARRAY_PUSH(&search.applicable, wish);
	ARRAY_FOR_EACH(symbol, &planner->file->symbols)
		if (search.applicable.count && search.addresses <= room &&
		    !is_cold_part(symbol->name))
			match_symbol(&search, symbol);
	ARRAY_FOR_EACH(match, &search.matches) {
		if (search.addresses > room)
			match->wish->excused = true;
		else if (match->symbol->is_selector)
			grant_variants(&search, match);
		else
			grant(&search, match, match->symbol->address);
		free(match->name);
	}
	ARRAY_FREE(&search.applicable);
	ARRAY_FREE(&search.matches);
	ifunc_targets_deinit(&search.variants);
	return search.addresses > room ? -1 : search.added;
}

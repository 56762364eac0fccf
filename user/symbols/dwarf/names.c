#include "symbols/dwarf/names.h"

#include <dwarf.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "symbols/elf/demangle.h"

#define MAX_LINKS 8
#define MAX_SCOPES 16

/* Only the declaration lies inside the function's class and namespace. */
static Dwarf_Die declaration_of(Dwarf_Die function)
{
	Dwarf_Attribute link;

	for (int links = 0; links < MAX_LINKS; links++) {
		Dwarf_Die next;

		if (!dwarf_formref_die(dwarf_attr(&function, DW_AT_abstract_origin, &link)
					       ?: dwarf_attr(&function, DW_AT_specification, &link),
				       &next))
			break;
		function = next;
	}
	return function;
}

/* Moves @scope to its child that holds @offset. Entries have no link to their parents. */
static bool enter_towards(Dwarf_Die *scope, Dwarf_Off offset)
{
	Dwarf_Die next;

	if (dwarf_child(scope, scope) != 0)
		return false;
	while (dwarf_siblingof(scope, &next) == 0 && dwarf_dieoffset(&next) <= offset)
		*scope = next;
	return dwarf_dieoffset(scope) < offset;
}

static const char *name_of_scope(Dwarf_Die *scope)
{
	return dwarf_diename(scope)
		       ?: (dwarf_tag(scope) == DW_TAG_namespace ? "(anonymous namespace)"
								: "{unnamed}");
}

static char *qualified_name(Dwarf_Die *function)
{
	Dwarf_Die declaration = declaration_of(*function);
	AUTO_FREE char *prefix = xstrdup("");
	Dwarf_Die scope;
	bool has_unit = dwarf_diecu(&declaration, &scope, NULL, NULL);

	for (int depth = 0;
	     has_unit && depth < MAX_SCOPES && enter_towards(&scope, dwarf_dieoffset(&declaration));
	     depth++) {
		if (dwarf_tag(&scope) == DW_TAG_lexical_block)
			continue;

		char *longer = xasprintf("%s%s::", prefix, name_of_scope(&scope));

		free(prefix);
		prefix = longer;
	}
	return xasprintf("%s%s", prefix, dwarf_diename(function) ?: "?");
}

/* GCC gives no linker's name to a lambda, or to a function that only its own file can call. */
char *function_name_of(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	const char *mangled =
		dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
	AUTO_FREE char *plain = mangled ? NULL : qualified_name(function);

	return demangle(mangled ?: plain);
}

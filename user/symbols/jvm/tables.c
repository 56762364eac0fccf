#include "symbols/jvm/tables.h"

#include <string.h>

#include "base/cleanup.h"
#include "symbols/elf/elf_symbols.h"
#include "symbols/frames/target_memory.h"

#define MAX_ENTRIES 4096
#define MAX_ENTRY_WORDS 16
#define NAME_BYTES 64

/* The exported variables: two lists, and the places of things in their entries. */
enum {
	FIELDS,
	FIELD_STRIDE,
	FIELD_CLASS,
	FIELD_NAME,
	FIELD_IS_STATIC,
	FIELD_OFFSET,
	FIELD_ADDRESS,
	TYPES,
	TYPE_STRIDE,
	TYPE_NAME,
	TYPE_SIZE,
	EXPORTS
};

static const char *const export_names[EXPORTS] = {
	"gHotSpotVMStructs",
	"gHotSpotVMStructEntryArrayStride",
	"gHotSpotVMStructEntryTypeNameOffset",
	"gHotSpotVMStructEntryFieldNameOffset",
	"gHotSpotVMStructEntryIsStaticOffset",
	"gHotSpotVMStructEntryOffsetOffset",
	"gHotSpotVMStructEntryAddressOffset",
	"gHotSpotVMTypes",
	"gHotSpotVMTypeEntryArrayStride",
	"gHotSpotVMTypeEntryTypeNameOffset",
	"gHotSpotVMTypeEntrySizeOffset",
};

struct reading {
	struct jvm_tables *tables;
	const struct candidate *library;
	uint64_t exports[EXPORTS];
	uint64_t entry[MAX_ENTRY_WORDS];
};

static uint64_t part(const struct reading *reading, unsigned which)
{
	return reading->entry[reading->exports[which] / sizeof(uint64_t) % MAX_ENTRY_WORDS];
}

/* From the file, as reading them in the process would make their pages resident there. */
static bool read_name(const struct reading *reading, unsigned which, char name[NAME_BYTES])
{
	const struct candidate *library = reading->library;
	bool found = elf_file_read_at(library->elf, part(reading, which) - library->load_bias, name,
				      NAME_BYTES);

	name[NAME_BYTES - 1] = '\0';
	return found;
}

static bool is_among(const char *name, const char *words)
{
	const char *at = *name ? strstr(words, name) : NULL;

	return at && (at == words || at[-1] == ' ') && strchr(" ", at[strlen(name)]);
}

static bool take_field(struct reading *reading)
{
#define JVM_FIELD_ROW(name, fields, classes) { offsetof(struct jvm_tables, name), fields, classes },
	static const struct {
		size_t member;
		const char *fields, *classes;
	} wanted[] = { JVM_FIELDS(JVM_FIELD_ROW) };
	char class[NAME_BYTES], field[NAME_BYTES];

	if (!read_name(reading, FIELD_CLASS, class) || !read_name(reading, FIELD_NAME, field))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++)
		if (is_among(field, wanted[i].fields) && is_among(class, wanted[i].classes))
			*(uint64_t *)((char *)reading->tables + wanted[i].member) = part(
				reading, (uint32_t)part(reading, FIELD_IS_STATIC) ? FIELD_ADDRESS
										  : FIELD_OFFSET);
	return true;
}

static bool take_size(struct reading *reading)
{
	char type[NAME_BYTES];

	if (!read_name(reading, TYPE_NAME, type))
		return false;
#define JVM_TAKE_SIZE(name, wanted)                                                                \
	reading->tables->name =                                                                    \
		strcmp(type, wanted) ? reading->tables->name : part(reading, TYPE_SIZE);
	JVM_SIZES(JVM_TAKE_SIZE)
	return true;
}

static void read_list(struct reading *reading, uint64_t start, uint64_t stride,
		      bool (*take)(struct reading *))
{
	for (uint64_t i = 0; i < MAX_ENTRIES && stride && stride <= sizeof(reading->entry); i++)
		if (!target_read(reading->library->pid, start + i * stride, reading->entry,
				 stride) ||
		    !take(reading))
			return;
}

bool jvm_tables_read(struct jvm_tables *tables, const struct candidate *library)
{
	struct reading reading = { .tables = tables, .library = library };
	struct wanted_export wanted[EXPORTS + 1] = { 0 };

	*tables = (struct jvm_tables){ .pid = library->pid };
	for (size_t i = 0; i < EXPORTS; i++)
		wanted[i].name = export_names[i];
	elf_symbols_look_up(library->elf, wanted);
	for (size_t i = 0; i < EXPORTS; i++)
		reading.exports[i] =
			target_word(library->pid, library->load_bias + wanted[i].address);
	read_list(&reading, reading.exports[FIELDS], reading.exports[FIELD_STRIDE], take_field);
	read_list(&reading, reading.exports[TYPES], reading.exports[TYPE_STRIDE], take_size);
	tables->major = target_int(library->pid, tables->version);
	return tables->major && tables->pool_size;
}

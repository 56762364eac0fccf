#include "symbols/go/table.h"

#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/cursor.h"
#include "symbols/elf/demangle.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
#define MAX_SEARCHED_BYTES (64 * MIB)
#define MAX_VALUE_TABLE_BYTES (32 * KIB)
#define NO_OFFSET UINT32_MAX
#define INLINE_INDEX_VALUES 2 /* among a function's tables of values */
#define INLINE_TREE_DATA 3    /* among its other data */
#define FLAG_OUTERMOST 1

struct header {
	uint32_t magic;
	uint8_t padding[2], instruction_unit, pointer_bytes;
	uint64_t function_count, file_count, unused;
	uint64_t names, units, files, values, functions; /* from the header's start */
};

/* The words of runtime.moduledata, which starts with the header's address. */
enum {
	MODULE_NAMES = 1,
	MODULE_TEXT = 22,
	MODULE_DATA_1_18 = 38,
	MODULE_DATA_1_20 = 40,
	MODULE_WORDS,
};

struct go_table {
	const struct elf_file *elf;
	struct header header;
	uint64_t address, text, data;
};

/* How runtime._func starts. From 1.20 a line number comes between this and its tail. */
struct function_head {
	uint32_t entry, name, arguments, defer_return;
	uint32_t frame_sizes, files, lines, value_tables, unit;
};

struct function_tail {
	uint8_t kind, flags, padding, data_count;
};

struct function {
	struct function_head head;
	struct function_tail tail;
	uint64_t lists; /* the address of the offsets of its value tables, and then of its data */
};

bool go_is_in(const struct elf_file *elf)
{
	return elf->header.e_ident[EI_CLASS] == ELFCLASS64 &&
	       (elf_file_section(elf, ".go.buildinfo") || elf_file_section(elf, ".gopclntab"));
}

static bool adopt_module(struct go_table *table, const uint64_t *words)
{
	const struct header *header = &table->header;

	if (words[MODULE_NAMES] - words[0] - sizeof(*header) > 64 || !words[0] ||
	    !elf_file_read_at(table->elf, words[0], &table->header, sizeof(*header)) ||
	    (header->magic != MAGIC_1_18 && header->magic != MAGIC_1_20) ||
	    words[0] + header->names != words[MODULE_NAMES])
		return false;
	table->address = words[0];
	table->text = words[MODULE_TEXT];
	table->data = words[header->magic == MAGIC_1_18 ? MODULE_DATA_1_18 : MODULE_DATA_1_20];
	return true;
}

/* The table has no section of its own in every kind of build, but the module's data leads to it. */
struct go_table *go_table_open(const struct elf_file *elf)
{
	const GElf_Shdr *section =
		elf_file_section(elf, ".go.module") ?: elf_file_section(elf, ".noptrdata");
	struct go_table table = { .elf = elf };
	size_t size = 0;
	AUTO_FREE uint64_t *words =
		section && go_is_in(elf)
			? (void *)elf_file_load_section(elf, section, MAX_SEARCHED_BYTES, &size)
			: NULL;

	for (size_t i = 0; words && i + MODULE_WORDS <= size / sizeof(*words); i++)
		if (adopt_module(&table, words + i))
			return memcpy(NEW(struct go_table), &table, sizeof(table));
	return NULL;
}

static uint32_t number_at(const struct go_table *table, uint64_t address)
{
	uint32_t number = NO_OFFSET;

	elf_file_read_at(table->elf, address, &number, sizeof(number));
	return number;
}

static void text_at(const struct go_table *table, uint64_t offset, char *text, size_t size)
{
	if (!elf_file_read_at(table->elf, table->address + offset, text, size))
		*text = '\0';
	text[size - 1] = '\0';
}

/* The index has a pair for each function, its entry and its place, and one more for the end. */
static bool find_function(const struct go_table *table, uint64_t offset, struct function *function)
{
	uint64_t index = table->address + table->header.functions;
	uint64_t low = 0, high = MIN(table->header.function_count, UINT32_MAX);

	if (offset >= number_at(table, index + 8 * high) || offset < number_at(table, index))
		return false;
	while (high - low > 1) {
		uint64_t middle = low + (high - low) / 2;

		*(number_at(table, index + 8 * middle) <= offset ? &low : &high) = middle;
	}

	uint64_t head = index + number_at(table, index + 8 * low + 4);
	uint64_t tail = head + sizeof(function->head) +
			(table->header.magic == MAGIC_1_18 ? 0 : sizeof(uint32_t));

	function->lists = tail + sizeof(function->tail);
	return elf_file_read_at(table->elf, head, &function->head, sizeof(function->head)) &&
	       elf_file_read_at(table->elf, tail, &function->tail, sizeof(function->tail));
}

/* A table is pairs of a change in the value and a length of code. -1 if it has none for @offset. */
static int32_t value_at(const struct go_table *table, uint32_t values, uint64_t offset)
{
	uint8_t bytes[MAX_VALUE_TABLE_BYTES];
	uint64_t place, end = 0;
	uint32_t value = UINT32_MAX;

	if (!values ||
	    !elf_file_offset_of(table->elf, table->address + table->header.values + values, &place))
		return -1;

	ssize_t size = pread(table->elf->descriptor, bytes, sizeof(bytes), (off_t)place);
	struct cursor cursor = cursor_over(bytes, MAX(size, 0));

	for (uint64_t change; ((change = cursor_varint(&cursor)) || !end) && !cursor.failed;) {
		value += change >> 1 ^ -(change & 1);
		end += cursor_varint(&cursor) * table->header.instruction_unit;
		if (offset < end)
			return (int32_t)value;
	}
	return -1;
}

static void add_frame(const struct go_table *table, const struct function *function,
		      uint64_t offset, uint32_t name_offset, const char *module,
		      struct code_description *code)
{
	const struct header *header = &table->header;
	int32_t file_number = value_at(table, function->head.files, offset);
	int32_t line = value_at(table, function->head.lines, offset);
	uint32_t file_offset =
		number_at(table, table->address + header->units +
					 4 * ((uint64_t)function->head.unit + file_number));
	char name[FUNCTION_NAME_MAX + 1], file[PLACE_FILE_MAX + 1] = "";

	text_at(table, header->names + name_offset, name, sizeof(name));
	if (file_number >= 0 && file_offset != NO_OFFSET)
		text_at(table, header->files + file_offset, file, sizeof(file));
	code_add_frame(code, xasprintf("%s (%s)", name, module),
		       (struct frame_place){ file, MAX(line, 0), LANGUAGE_GO });
}

/* Adds the inlined functions at @offset, and returns that of the outermost one's call. */
static uint64_t add_inlined(const struct go_table *table, const struct function *function,
			    uint64_t offset, const char *module, struct code_description *code)
{
	bool is_old = table->header.magic == MAGIC_1_18;
	uint32_t indexes = number_at(table, function->lists + 4 * (uint64_t)INLINE_INDEX_VALUES);
	uint32_t tree =
		number_at(table, function->lists + 4 * ((uint64_t)function->head.value_tables +
							INLINE_TREE_DATA));

	if (function->head.value_tables <= INLINE_INDEX_VALUES ||
	    function->tail.data_count <= INLINE_TREE_DATA || tree == NO_OFFSET)
		return offset;
	for (int32_t index; code->frames.count < CODE_MAX_FRAMES &&
			    (index = value_at(table, indexes, offset)) >= 0;) {
		/* Of a runtime.inlinedCall, the name and the offset of the call are neighbours. */
		uint64_t pair = table->data + tree +
				(is_old ? 20 * (uint64_t)index + 12 : 16 * (uint64_t)index + 4);
		uint32_t name = number_at(table, pair);
		uint32_t call = number_at(table, pair + 4);

		if (name >= table->header.units - table->header.names ||
		    (name &&
		     number_at(table, table->address + table->header.names + name - 1) & 0xff) ||
		    value_at(table, function->head.lines, call) < 0)
			break;
		add_frame(table, function, offset, name, module, code);
		offset = call;
	}
	return offset;
}

static struct frame_rule *rule_for(const struct function *function, int32_t size)
{
	const int32_t word = sizeof(uint64_t);

	if (function->tail.flags & FLAG_OUTERMOST)
		return frame_rule_outermost();
	if (size < 0)
		return NULL;
	if (ARCH_ELF_MACHINE == EM_X86_64)
		return frame_rule_fixed(size + word, word, size ? 2 * word : 0);
	return frame_rule_fixed(size, size, 0);
}

bool go_table_describe(const struct go_table *table, uint64_t address, const char *module,
		       struct code_description *code)
{
	struct function function;

	if (!table || !find_function(table, address - table->text, &function))
		return false;

	uint64_t offset = address - table->text - function.head.entry;
	int32_t frame_size = value_at(table, function.head.frame_sizes, offset);

	/* The linker may have put C code among the Go functions. */
	if (frame_size < 0)
		return false;
	add_frame(table, &function, add_inlined(table, &function, offset, module, code),
		  function.head.name, module, code);
	code->rule = rule_for(&function, frame_size);
	return true;
}

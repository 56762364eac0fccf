#include "symbols/unwind/frame_entry.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

#include "base/macros.h"

#define MAX_REGISTER_NUMBER 255
#define MAX_REMEMBERED_STATES 32
#define ENCODING_FORMAT 0x0f
#define ENCODING_BASE 0x70

/* After a failure, every read gives 0. */
struct reader {
	const uint8_t *at, *end;
	bool failed;
};

static bool skip(struct reader *reader, uint64_t size)
{
	reader->failed |= reader->at > reader->end || size > (size_t)(reader->end - reader->at);
	reader->at = reader->failed ? reader->end : reader->at + size;
	return !reader->failed;
}

static uint64_t read_fixed(struct reader *reader, size_t size)
{
	uint64_t value = 0;

	if (skip(reader, size))
		memcpy(&value, reader->at - size, size);
	return value;
}

static uint64_t read_leb128(struct reader *reader)
{
	uint64_t value = 0;

	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint64_t byte = read_fixed(reader, 1);

		value |= (byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return value;
	}
	reader->failed = true;
	return 0;
}

static uint64_t read_encoded(struct reader *reader, uint8_t encoding)
{
	reader->failed |= (encoding & ENCODING_BASE) > DW_EH_PE_pcrel;
	switch (encoding & ENCODING_FORMAT) {
	case DW_EH_PE_absptr:
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return read_fixed(reader, 8);
	case DW_EH_PE_udata4:
		return read_fixed(reader, 4);
	case DW_EH_PE_sdata4:
		return (uint64_t)(int32_t)read_fixed(reader, 4);
	default:
		reader->failed = true;
		return 0;
	}
}

static int read_raw(const struct frame_section *section, size_t offset, Dwarf_Off *next,
		    Dwarf_CFI_Entry *raw)
{
	static const unsigned char ident[EI_NIDENT] = {
		[EI_CLASS] = ELFCLASS64,
		[EI_DATA] = ELFDATA2LSB,
	};
	Elf_Data data = { .d_buf = section->bytes, .d_size = section->size };

	return dwarf_next_cfi(ident, &data, !section->is_debug_frame, offset, next, raw);
}

static bool take_letter(const char **letters, char letter)
{
	bool present = **letters == letter;

	*letters += present;
	return present;
}

/* How the CIE's FDEs write addresses. Toolchains put the letters in this order. */
static uint8_t address_encoding(const Dwarf_CIE *cie)
{
	const char *letters = cie->augmentation;
	uint8_t encoding = DW_EH_PE_absptr;

	if (!take_letter(&letters, 'z'))
		return *letters ? DW_EH_PE_omit : encoding;

	struct reader data = { cie->augmentation_data, cie->initial_instructions, false };

	if (take_letter(&letters, 'P'))
		read_encoded(&data, read_fixed(&data, 1));
	if (take_letter(&letters, 'L'))
		skip(&data, 1);
	if (take_letter(&letters, 'R'))
		encoding = read_fixed(&data, 1);
	if (data.failed || letters[strspn(letters, "SBG")] || (encoding & DW_EH_PE_indirect))
		return DW_EH_PE_omit;
	return encoding;
}

/* Fills in the entry's range, and gives the instructions of its CIE and of its FDE. */
static bool decode(const struct frame_section *section, struct frame_entry *entry,
		   struct reader programs[2])
{
	Dwarf_CFI_Entry own, common;
	Dwarf_Off next;

	if (read_raw(section, entry->offset, &next, &own) || dwarf_cfi_cie_p(&own) ||
	    own.fde.CIE_pointer >= section->size ||
	    read_raw(section, own.fde.CIE_pointer, &next, &common) || !dwarf_cfi_cie_p(&common))
		return false;

	uint8_t encoding = address_encoding(&common.cie);
	struct reader reader = { own.fde.start, own.fde.end, false };

	entry->start = read_encoded(&reader, encoding);
	if (encoding & DW_EH_PE_pcrel)
		entry->start += section->address + (size_t)(own.fde.start - section->bytes);
	entry->end = entry->start + read_encoded(&reader, encoding);
	if (common.cie.augmentation[0])
		skip(&reader, read_leb128(&reader));
	programs[0] = (struct reader){ common.cie.initial_instructions,
				       common.cie.initial_instructions_end, false };
	programs[1] = reader;
	return !reader.failed && entry->start < entry->end &&
	       common.cie.return_address_register <= MAX_REGISTER_NUMBER;
}

bool frame_entry_next(const struct frame_section *section, size_t *position,
		      struct frame_entry *entry)
{
	while (*position < section->size) {
		Dwarf_Off next = *position;
		Dwarf_CFI_Entry raw;
		struct reader programs[2];

		if (read_raw(section, *position, &next, &raw) > 0 || next <= *position)
			return false;
		entry->offset = *position;
		*position = next;
		if (decode(section, entry, programs))
			return true;
	}
	return false;
}

/* r is a register, n a LEB128 number, b a block, and a digit that many bytes. NULL if unknown. */
static const char *operands_of(uint8_t opcode)
{
	static const char *const operands[DW_CFA_advance_loc] = {
		[DW_CFA_nop] = "",
		[DW_CFA_advance_loc1] = "1",
		[DW_CFA_advance_loc2] = "2",
		[DW_CFA_advance_loc4] = "4",
		[DW_CFA_offset_extended] = "rn",
		[DW_CFA_restore_extended] = "r",
		[DW_CFA_undefined] = "r",
		[DW_CFA_same_value] = "r",
		[DW_CFA_register] = "rr",
		[DW_CFA_remember_state] = "",
		[DW_CFA_restore_state] = "",
		[DW_CFA_def_cfa] = "rn",
		[DW_CFA_def_cfa_register] = "r",
		[DW_CFA_def_cfa_offset] = "n",
		[DW_CFA_def_cfa_expression] = "b",
		[DW_CFA_expression] = "rb",
		[DW_CFA_offset_extended_sf] = "rn",
		[DW_CFA_def_cfa_sf] = "rn",
		[DW_CFA_def_cfa_offset_sf] = "n",
		[DW_CFA_val_offset] = "rn",
		[DW_CFA_val_offset_sf] = "rn",
		[DW_CFA_val_expression] = "rb",
		[DW_CFA_AARCH64_negate_ra_state] = "",
		[DW_CFA_GNU_args_size] = "n",
		[DW_CFA_GNU_negative_offset_extended] = "rn",
	};

	if (opcode < ARRAY_SIZE(operands))
		return operands[opcode];
	/* The rest keep their first operand in the opcode's low six bits. */
	return opcode >= DW_CFA_offset && opcode < DW_CFA_restore ? "n" : "";
}

static void skip_operand(struct reader *program, char kind)
{
	if (kind >= '1' && kind <= '4') {
		skip(program, (size_t)(kind - '0'));
		return;
	}

	uint64_t number = read_leb128(program);

	if (kind == 'b')
		skip(program, number);
	program->failed |= kind == 'r' && number > MAX_REGISTER_NUMBER;
}

static bool is_modest(struct reader *program)
{
	int remembered = 0;

	while (program->at < program->end) {
		uint8_t opcode = read_fixed(program, 1);
		const char *operands = operands_of(opcode);

		remembered += (opcode == DW_CFA_remember_state) - (opcode == DW_CFA_restore_state);
		if (!operands || remembered < 0 || remembered > MAX_REMEMBERED_STATES)
			return false;
		while (*operands)
			skip_operand(program, *operands++);
	}
	return !program->failed;
}

bool frame_entry_is_modest(const struct frame_section *section, const struct frame_entry *entry)
{
	struct frame_entry copy = *entry;
	struct reader programs[2];

	return decode(section, &copy, programs) && is_modest(&programs[0]) &&
	       is_modest(&programs[1]);
}

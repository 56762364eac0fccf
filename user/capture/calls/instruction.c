#include "capture/calls/instruction.h"

#include <string.h>

#include "base/macros.h"
#include "capture/calls/capstone.h"

static bool is_in_group(const cs_insn *decoded, uint8_t group)
{
	return memchr(decoded->detail->groups, group, decoded->detail->groups_count);
}

#if defined(__x86_64__)

#define LEGACY_PREFIXES "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3"
#define PREFIXES_REFUSED_BY_KERNEL "\x26\x2e\x36\x3e\xf0"
#define VECTOR_PREFIXES "\xc5\xc4\x62" /* followed by 1, 2 and 3 bytes of their own */
#define VECTOR_OPCODES_WITH_IMMEDIATE "\x70\x71\x72\x73\xc2\xc4\xc5\xc6" /* in map 1 */
#define VZEROUPPER_OPCODE 0x77
#define MAX_INSTRUCTION_BYTES 15
#define NOTRACK_PREFIX 0x3e
#define LOCK_PREFIX 0xf0
#define SHORT_JUMP 0xeb
#define NEAR_JUMP 0xe9
#define SHORT_BRANCHES 0x70
#define NEAR_BRANCHES 0x80

static bool is_one_of(uint8_t byte, const char *set)
{
	return byte && strchr(set, byte);
}

static size_t count_prefixes(const uint8_t *code, size_t size)
{
	size_t count = 0;

	while (count + 1 < size && is_one_of(code[count], LEGACY_PREFIXES))
		count++;
	return count;
}

static bool is_unsafe(const cs_insn *decoded)
{
	size_t prefixes = count_prefixes(decoded->bytes, decoded->size);

	for (size_t i = 0; i < prefixes; i++)
		if (is_one_of(decoded->bytes[i], PREFIXES_REFUSED_BY_KERNEL))
			return true;
	return is_in_group(decoded, CS_GRP_INT) || is_in_group(decoded, CS_GRP_PRIVILEGE) ||
	       decoded->id == X86_INS_PUSHFQ || decoded->id == X86_INS_POPFQ ||
	       decoded->id == X86_INS_XBEGIN || strncmp(decoded->mnemonic, "rep ", 4) == 0;
}

static bool only_compares(const cs_insn *decoded)
{
	return decoded->id == X86_INS_CMP || decoded->id == X86_INS_TEST;
}

static bool may_fault(const cs_insn *decoded)
{
	const cs_x86 *x86 = &decoded->detail->x86;

	for (size_t i = 0; i < x86->op_count; i++)
		if (x86->operands[i].type == X86_OP_MEM)
			return decoded->id != X86_INS_LEA && decoded->id != X86_INS_NOP;
	return decoded->id == X86_INS_DIV || decoded->id == X86_INS_IDIV;
}

static bool moves_frame(const cs_insn *decoded)
{
	const cs_detail *detail = decoded->detail;

	if (only_compares(decoded))
		return false;
	for (size_t i = 0; i < detail->regs_write_count; i++)
		if (detail->regs_write[i] == X86_REG_RSP || detail->regs_write[i] == X86_REG_ESP)
			return true;
	for (size_t i = 0; i < detail->x86.op_count; i++)
		if (detail->x86.operands[i].type == X86_OP_REG &&
		    detail->x86.operands[i].reg == X86_REG_RSP)
			return true;
	return false;
}

static bool spoils_arguments(const cs_insn *decoded)
{
	static const uint16_t registers[] = { X86_REG_RDI, X86_REG_EDI, X86_REG_DI, X86_REG_DIL,
					      X86_REG_RSI, X86_REG_ESI, X86_REG_SI, X86_REG_SIL,
					      X86_REG_RDX, X86_REG_EDX, X86_REG_DX, X86_REG_DL };
	const cs_x86_op *target = &decoded->detail->x86.operands[0];
	unsigned id = decoded->id;

	if (only_compares(decoded) || id == X86_INS_NOP || id == X86_INS_ENDBR64)
		return false;
	for (size_t i = 0; target->type == X86_OP_REG && i < ARRAY_SIZE(registers); i++)
		if (target->reg == registers[i])
			return true;
	return id != X86_INS_MOV && id != X86_INS_LEA && id != X86_INS_XOR && id != X86_INS_AND &&
	       id != X86_INS_SHR && id != X86_INS_ADD && id != X86_INS_MOVZX;
}

static bool is_emulated(const cs_insn *decoded, enum flow flow)
{
	return flow == FLOW_JUMP || flow == FLOW_BRANCH ||
	       (decoded->id == X86_INS_PUSH && decoded->detail->x86.operands[0].type == X86_OP_REG);
}

static uint64_t relative_address(const cs_insn *decoded)
{
	const cs_x86 *x86 = &decoded->detail->x86;

	for (size_t i = 0; i < x86->op_count; i++)
		if (x86->operands[i].type == X86_OP_MEM && x86->operands[i].mem.base == X86_REG_RIP)
			return decoded->address + decoded->size + x86->operands[i].mem.disp;
	return 0;
}

/* A switch jumps through a table at a fixed address, or to a sum that it has just worked out. */
static enum flow flow_of_jump(const cs_insn *decoded, unsigned last_sum)
{
	const cs_x86_op *operand = &decoded->detail->x86.operands[0];

	if (operand->type == X86_OP_IMM)
		return decoded->id == X86_INS_JMP ? FLOW_JUMP : FLOW_BRANCH;
	if (operand->type == X86_OP_MEM && operand->mem.base == X86_REG_RIP)
		return FLOW_JUMP_BY_SLOT;
	if (decoded->bytes[0] == NOTRACK_PREFIX ||
	    (operand->type == X86_OP_REG ? operand->reg == last_sum : !operand->mem.base))
		return FLOW_JUMP_BY_TABLE;
	return FLOW_JUMP_BY_POINTER;
}

static enum flow flow_of(const cs_insn *decoded, unsigned last_sum)
{
	if (decoded->id == X86_INS_RET)
		return FLOW_RETURN;
	if (decoded->id == X86_INS_CALL)
		return FLOW_CALL;
	if (decoded->id == X86_INS_UD2 || decoded->id == X86_INS_HLT || decoded->id == X86_INS_INT3)
		return FLOW_TRAP;
	return is_in_group(decoded, CS_GRP_JUMP) || is_in_group(decoded, CS_GRP_BRANCH_RELATIVE)
		       ? flow_of_jump(decoded, last_sum)
		       : FLOW_ONWARD;
}

/* The bytes that a ModRM byte calls for, itself included. */
static size_t operand_bytes(const uint8_t *modrm)
{
	unsigned mode = *modrm >> 6;
	bool has_index = (*modrm & 7) == 4;
	bool has_no_base = !mode && (modrm[has_index] & 7) == 5;

	return mode == 3 ? 1 : 1 + has_index + (mode == 1 ? 1 : mode == 2 || has_no_base ? 4 : 0);
}

/*
 * Capstone lacks many VEX and EVEX instructions, and only their length matters: none is a jump. Nor
 * may one take a probe, since kernels have mistaken them for the jumps that share their opcodes.
 */
static bool decode_vector(const uint8_t *code, size_t size, size_t prefixes,
			  struct instruction *instruction)
{
	uint8_t bytes[2 * MAX_INSTRUCTION_BYTES] = { 0 };

	memcpy(bytes, code + prefixes, MIN(size - prefixes, MAX_INSTRUCTION_BYTES));

	size_t extra = strcspn(VECTOR_PREFIXES, (char[]){ (char)bytes[0], 0 }) + 1;
	unsigned map = extra == 1 ? 1 : bytes[1] & (extra == 2 ? 0x1f : 0x07);
	const uint8_t *opcode = bytes + 1 + extra;
	bool has_operands = map != 1 || *opcode != VZEROUPPER_OPCODE;
	bool has_immediate =
		map == 3 || (map == 1 && is_one_of(*opcode, VECTOR_OPCODES_WITH_IMMEDIATE));
	int32_t displacement;

	instruction->size = prefixes + extra + 2 + (has_operands ? operand_bytes(opcode + 1) : 0) +
			    has_immediate;
	instruction->is_unsafe = instruction->spoils_arguments = true;
	memcpy(&displacement, opcode + 2, sizeof(displacement));
	if (has_operands && (opcode[1] & 0xc7) == 0x05)
		instruction->target = instruction->address + instruction->size + displacement;
	return map && map != 4 && map <= 6 && instruction->size <= size;
}

bool instruction_decode(struct disassembler *disassembler, const uint8_t *code, size_t size,
			uint64_t address, struct instruction *instruction)
{
	size_t prefixes = count_prefixes(code, MIN(size, MAX_INSTRUCTION_BYTES));

	*instruction = (struct instruction){ .address = address };
	if (is_one_of(code[prefixes], VECTOR_PREFIXES))
		return decode_vector(code, size, prefixes, instruction);

	const cs_insn *decoded = disassembler_decode(disassembler, code, size, address);

	if (!decoded)
		return false;

	const cs_x86_op *first = &decoded->detail->x86.operands[0];
	enum flow flow = flow_of(decoded, disassembler->last_register);

	*instruction = (struct instruction){
		.address = address,
		.target = flow == FLOW_JUMP || flow == FLOW_BRANCH ? (uint64_t)first->imm
								   : relative_address(decoded),
		.size = decoded->size,
		.flow = flow,
		.is_padding = decoded->id == X86_INS_NOP || decoded->id == X86_INS_ENDBR64,
		.is_locked = *code == LOCK_PREFIX,
		.is_unsafe = flow == FLOW_TRAP || is_unsafe(decoded),
		.moves_frame = moves_frame(decoded),
		.spoils_arguments = spoils_arguments(decoded),
		.may_fault = may_fault(decoded),
		.only_compares = only_compares(decoded),
		.is_emulated = is_emulated(decoded, flow),
	};
	disassembler->last_register =
		decoded->id == X86_INS_ADD && first->type == X86_OP_REG ? first->reg : 0;
	return true;
}

uint64_t instruction_as_jump(const uint8_t *code, size_t size, uint64_t address)
{
	int32_t distance;

	if (size >= 2 && (*code == SHORT_JUMP || (*code & 0xf0) == SHORT_BRANCHES))
		return address + 2 + (int8_t)code[1];
	/* A branch has one byte more before the same form. */
	if (size < 1 + sizeof(distance) || (*code != NEAR_JUMP && (*code & 0xf0) != NEAR_BRANCHES))
		return 0;
	memcpy(&distance, code + 1, sizeof(distance));
	return address + 1 + sizeof(distance) + distance;
}

#else

#define INSTRUCTION_BYTES 4
#define IS_HINT(word) (((word) & 0xfffff01f) == 0xd503201f) /* nop, bti, paciasp */
#define IS_RETURN(word) (((word) & 0xfffff000) == 0xd65f0000)
#define IS_EXCLUSIVE(word) (((word) & 0x3f000000) == 0x08000000)
#define IS_SYSTEM(word) (((word) & 0xfe000000) == 0xd4000000)

static bool moves_frame(const cs_arm64 *arm)
{
	for (size_t i = 0; i < arm->op_count; i++)
		if (arm->operands[i].type == ARM64_OP_REG &&
		    (arm->operands[i].reg == ARM64_REG_SP || arm->operands[i].reg == ARM64_REG_LR))
			return true;
	return arm->writeback;
}

/* A stub jumps by a slot with adrp x16, ldr x17, add x16 and br x17. A switch jumps to a sum. */
static void read_flow(struct disassembler *disassembler, const cs_insn *decoded,
		      struct instruction *instruction)
{
	const cs_arm64 *arm = &decoded->detail->arm64;
	const cs_arm64_op *first = &arm->operands[0];
	const cs_arm64_op *last = &arm->operands[arm->op_count ? arm->op_count - 1 : 0];
	unsigned last_sum = disassembler->last_register;

	disassembler->last_register = decoded->id == ARM64_INS_ADD ? first->reg : 0;
	if (decoded->id == ARM64_INS_ADRP) {
		disassembler->last_value = last->imm;
	} else if (decoded->id == ARM64_INS_LDR && last->type == ARM64_OP_IMM) {
		instruction->target = last->imm;
	} else if (decoded->id == ARM64_INS_LDR && last->type == ARM64_OP_MEM) {
		disassembler->last_value += last->mem.disp;
	} else if (decoded->id == ARM64_INS_BL || decoded->id == ARM64_INS_BLR) {
		instruction->flow = FLOW_CALL;
	} else if (decoded->id == ARM64_INS_BRK) {
		instruction->flow = FLOW_TRAP;
	} else if (decoded->id == ARM64_INS_BR) {
		bool is_stub = first->reg == ARM64_REG_X17 && last_sum == ARM64_REG_X16;

		instruction->target = is_stub ? disassembler->last_value : 0;
		instruction->flow = is_stub                  ? FLOW_JUMP_BY_SLOT
				    : first->reg == last_sum ? FLOW_JUMP_BY_TABLE
							     : FLOW_JUMP_BY_POINTER;
	} else if (is_in_group(decoded, CS_GRP_JUMP)) {
		instruction->target = last->imm;
		instruction->flow = strcmp(decoded->mnemonic, "b") == 0 ? FLOW_JUMP : FLOW_BRANCH;
	}
}

/* All are of one length, so one that Capstone does not know is merely no place for a probe. */
bool instruction_decode(struct disassembler *disassembler, const uint8_t *code, size_t size,
			uint64_t address, struct instruction *instruction)
{
	const cs_insn *decoded = disassembler_decode(disassembler, code, size, address);
	uint32_t word;

	if (size < INSTRUCTION_BYTES)
		return false;
	memcpy(&word, code, sizeof(word));
	*instruction = (struct instruction){
		.address = address,
		.size = INSTRUCTION_BYTES,
		.flow = IS_RETURN(word) ? FLOW_RETURN : FLOW_ONWARD,
		.is_padding = IS_HINT(word),
		.spoils_arguments = true,
		.is_unsafe = !decoded || IS_EXCLUSIVE(word) || IS_SYSTEM(word),
		.moves_frame = !IS_HINT(word) && (!decoded || moves_frame(&decoded->detail->arm64)),
	};
	if (decoded && !IS_RETURN(word))
		read_flow(disassembler, decoded, instruction);
	return true;
}

/* No entry is moved here, as no instruction counts as emulated. */
uint64_t instruction_as_jump(const uint8_t *code __attribute__((unused)),
			     size_t size __attribute__((unused)),
			     uint64_t address __attribute__((unused)))
{
	return 0;
}

#endif

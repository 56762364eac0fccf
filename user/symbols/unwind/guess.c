#include "symbols/unwind/guess.h"

#include <string.h>

#define WORD 8
#define SEARCHED_CODE_BYTES 4096
#define PIECE_BYTES 256
#define SEARCHED_STACK_WORDS 128
#define LONGEST_CALL 7

#define RETURN 0xc3
#define JUMP 0xe9 /* after pops, a call that also returns */
#define CALL_RELATIVE 0xe8
#define CALL_INDIRECT 0xff
#define POP_FIRST 0x58
#define POP_RBP 0x5d
#define HIGH_REGISTER 0x41
#define ADD_SMALL_TO_RSP "\x48\x83\xc4"
#define ADD_LARGE_TO_RSP "\x48\x81\xc4"
#define SET_RAX "\x48\xc7\xc0"
#define SET_EAX 0xb8
#define MOVE 0x89
#define CLEAR 0x31

struct epilogue {
	int32_t size;          /* below the return address */
	int32_t frame_pointer; /* how far below that it is saved, or 0 */
};

bool follows_call(const struct code_source *code, uint64_t address)
{
	uint8_t before[LONGEST_CALL];

	if (!code->read(code->context, address - sizeof(before), before, sizeof(before)))
		return false;
	for (size_t length = 2; length <= LONGEST_CALL; length++) {
		const uint8_t *start = before + sizeof(before) - length;

		if (length == 5 ? *start == CALL_RELATIVE
				: *start == CALL_INDIRECT && (start[1] & 0x38) == 0x10)
			return true;
	}
	return false;
}

static bool is_pop(uint8_t byte)
{
	return (byte & 0xf8) == POP_FIRST;
}

/* The length of an instruction that ends at @end and sets a register, or 0. Results go among pops.
 */
static size_t move_before(const uint8_t *end)
{
	if (memcmp(end - 7, SET_RAX, strlen(SET_RAX)) == 0)
		return 7;
	if (end[-5] == SET_EAX)
		return 5;
	if ((end[-2] != MOVE && end[-2] != CLEAR) || end[-1] < 0xc0)
		return 0;
	return (end[-3] & 0xf2) == 0x40 ? 3 : 2;
}

/* Reads backwards from the return instruction at @end. */
static struct epilogue read_epilogue(const uint8_t *start, const uint8_t *end)
{
	struct epilogue epilogue = { 0 };
	int32_t amount = 0;

	while (end - start > LONGEST_CALL) {
		if (memcmp(end - 4, ADD_SMALL_TO_RSP, 3) == 0) {
			amount = end[-1];
			break;
		}
		if (memcmp(end - 7, ADD_LARGE_TO_RSP, 3) == 0) {
			memcpy(&amount, end - 4, sizeof(amount));
			break;
		}
		if (move_before(end)) {
			end -= move_before(end);
			continue;
		}
		if (!is_pop(end[-1]))
			break;
		epilogue.size += WORD;
		if (end[-1] == POP_RBP && end[-2] != HIGH_REGISTER)
			epilogue.frame_pointer = epilogue.size;
		end -= 1 + (end[-2] == HIGH_REGISTER);
	}
	epilogue.size += amount & 0xffff;
	return epilogue;
}

static bool try_to_leave(struct unwinder *unwinder, const struct code_source *code,
			 struct epilogue epilogue)
{
	uint64_t slot = unwinder->registers[ARCH_STACK_POINTER] + epilogue.size;
	uint64_t return_address;

	if (!unwinder_read(unwinder, slot, &return_address) || !follows_call(code, return_address))
		return false;
	if (epilogue.frame_pointer)
		unwinder_read(unwinder, slot - epilogue.frame_pointer,
			      &unwinder->registers[ARCH_FRAME_POINTER]);
	unwinder->registers[ARCH_STACK_POINTER] = slot + WORD;
	unwinder->known = UINT64_C(1) << ARCH_STACK_POINTER | UINT64_C(1) << ARCH_FRAME_POINTER;
	unwinder->ip = return_address;
	unwinder->ip_is_exact = false;
	return true;
}

static bool leave_by_epilogue(struct unwinder *unwinder, const struct code_source *code)
{
	uint8_t bytes[PIECE_BYTES + SEARCHED_CODE_BYTES];
	uint64_t start = unwinder->ip - PIECE_BYTES;
	size_t size = 0;

	while (size < sizeof(bytes) &&
	       code->read(code->context, start + size, bytes + size, PIECE_BYTES))
		size += PIECE_BYTES;
	for (size_t at = PIECE_BYTES; at < size; at++) {
		struct epilogue epilogue =
			bytes[at] == RETURN || (bytes[at] == JUMP && is_pop(bytes[at - 1]))
				? read_epilogue(bytes, bytes + at)
				: (struct epilogue){ -1, 0 };

		/* A function that has made a call keeps the stack aligned, so it has a frame. */
		if ((epilogue.size > 0 ||
		     (!epilogue.size &&
		      unwinder->registers[ARCH_STACK_POINTER] == unwinder->sample->sp)) &&
		    try_to_leave(unwinder, code, epilogue))
			return true;
	}
	return false;
}

enum unwind_result unwinder_guess(struct unwinder *unwinder, const struct code_source *code)
{
	if (leave_by_epilogue(unwinder, code))
		return UNWIND_STEPPED;
	for (int32_t word = 0; word < SEARCHED_STACK_WORDS; word++)
		if (try_to_leave(unwinder, code, (struct epilogue){ word * WORD, 0 }))
			return UNWIND_STEPPED;
	return UNWIND_LOST;
}

/*
 * The inside of a disassembler. Capstone 5 has an enum bpf_insn, which clashes with the kernel's
 * struct, so no file that includes this can use libbpf.
 */
#pragma once

#include <capstone/capstone.h>

#include "capture/calls/disassembler.h"

struct disassembler {
	void *library;
	csh handle;
	cs_insn *decoded;
	/* What the previous instruction left, for the idioms that take several. */
	unsigned last_register;
	uint64_t last_value;
	/* Functions of the library. */
	__typeof__(cs_open) *cs_open;
	__typeof__(cs_option) *cs_option;
	__typeof__(cs_malloc) *cs_malloc;
	__typeof__(cs_disasm_iter) *cs_disasm_iter;
	__typeof__(cs_free) *cs_free;
	__typeof__(cs_close) *cs_close;
};

/* Valid until the next call. NULL for bytes that Capstone does not know. */
const cs_insn *disassembler_decode(struct disassembler *disassembler, const uint8_t *code,
				   size_t size, uint64_t address);

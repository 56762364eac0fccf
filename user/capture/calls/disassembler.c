#include "capture/calls/disassembler.h"

#include <dlfcn.h>
#include <elf.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "capture/calls/capstone.h"
#include "symbols/elf/arch.h"

/* The static build holds the library. In any other, these are NULL. */
#pragma weak cs_open
#pragma weak cs_option
#pragma weak cs_malloc
#pragma weak cs_disasm_iter
#pragma weak cs_free
#pragma weak cs_close

#define FIND(disassembler, name)                                                                   \
	((disassembler)->name = (name) ?: (__typeof__(name) *)dlsym((disassembler)->library, #name))

static bool start(struct disassembler *self)
{
	bool is_x86 = ARCH_ELF_MACHINE == EM_X86_64;

	return FIND(self, cs_open) && FIND(self, cs_option) && FIND(self, cs_malloc) &&
	       FIND(self, cs_disasm_iter) && FIND(self, cs_free) && FIND(self, cs_close) &&
	       !self->cs_open(is_x86 ? CS_ARCH_X86 : CS_ARCH_ARM64,
			      is_x86 ? CS_MODE_64 : CS_MODE_ARM, &self->handle) &&
	       !self->cs_option(self->handle, CS_OPT_DETAIL, CS_OPT_ON) &&
	       (self->decoded = self->cs_malloc(self->handle));
}

struct disassembler *disassembler_open(struct error *error)
{
	AUTO_FREE char *name = xasprintf("libcapstone.so.%d", CS_API_MAJOR);
	struct disassembler *disassembler = NEW(struct disassembler);

	disassembler->library = cs_open ? NULL : dlopen(name, RTLD_NOW);
	if ((cs_open || disassembler->library) && start(disassembler))
		return disassembler;
	error_set(error, "--probe needs %s to read machine code; install the package libcapstone%d",
		  name, CS_API_MAJOR);
	disassembler_close(disassembler);
	return NULL;
}

void disassembler_close(struct disassembler *disassembler)
{
	if (!disassembler)
		return;
	if (disassembler->decoded)
		disassembler->cs_free(disassembler->decoded, 1);
	if (disassembler->handle)
		disassembler->cs_close(&disassembler->handle);
	if (disassembler->library)
		dlclose(disassembler->library);
	free(disassembler);
}

const cs_insn *disassembler_decode(struct disassembler *disassembler, const uint8_t *code,
				   size_t size, uint64_t address)
{
	return disassembler->cs_disasm_iter(disassembler->handle, &code, &size, &address,
					    disassembler->decoded)
		       ? disassembler->decoded
		       : NULL;
}

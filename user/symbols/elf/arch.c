#include "symbols/elf/arch.h"

#include <stdbool.h>
#include <string.h>

#if defined(__x86_64__)

/* lea displacement(%rip), %register */
uint64_t arch_address_taken(const uint8_t *code, size_t size, size_t at, uint64_t base)
{
	const size_t length = 7;
	int32_t displacement;

	if (at + length > size || (code[at] & 0xfb) != 0x48 || code[at + 1] != 0x8d ||
	    (code[at + 2] & 0xc7) != 0x05)
		return 0;
	memcpy(&displacement, code + at + 3, sizeof(displacement));
	return base + at + length + (uint64_t)displacement;
}

#else

/* add xd, xn, #low, where the nearest adrp before it that sets xn gives the page */
uint64_t arch_address_taken(const uint8_t *code, size_t size, size_t at, uint64_t base)
{
	uint32_t add, adrp;

	if (at % sizeof(add) || at + sizeof(add) > size)
		return 0;
	memcpy(&add, code + at, sizeof(add));
	if ((add & 0xffc00000) != 0x91000000)
		return 0;
	while (at) {
		at -= sizeof(adrp);
		memcpy(&adrp, code + at, sizeof(adrp));
		if ((adrp & 0x9f00001f) != (0x90000000 | (add >> 5 & 0x1f)))
			continue;

		uint64_t pages = (adrp >> 3 & 0x1ffffc) | (adrp >> 29 & 3);
		bool backward = pages >> 20;

		pages -= backward ? 1 << 21 : 0;
		return ((((base + at) >> 12) + pages) << 12) + (add >> 10 & 0xfff);
	}
	return 0;
}

#endif

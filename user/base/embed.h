/* Puts a text file into the program. make must be told that the object depends on it. */
#pragma once

/* Defines the terminated string @symbol, which the user declares as extern. */
#define EMBED_TEXT(symbol, path)                                                                   \
	__asm__(".pushsection .rodata\n"                                                           \
		".globl " symbol "\n" symbol ":\n"                                                 \
		".incbin \"" path "\"\n"                                                           \
		".byte 0\n"                                                                        \
		".popsection")

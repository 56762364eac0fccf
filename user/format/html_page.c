#include "format/html_page.h"

#ifdef HTML_PAGE_DIRECTORY

#define EMBED_TEXT(symbol, file)                                                                   \
	__asm__(".pushsection .rodata\n"                                                           \
		".globl " symbol "\n" symbol ":\n"                                                 \
		".incbin \"" HTML_PAGE_DIRECTORY "/" file "\"\n"                                   \
		".byte 0\n"                                                                        \
		".popsection")

EMBED_TEXT("html_page_head", "head.html");
EMBED_TEXT("html_page_tail", "tail.html");

#else

const char html_page_head[] = "", html_page_tail[] = "";

#endif

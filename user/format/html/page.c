#include "format/html/page.h"

#ifdef HTML_PAGE_DIRECTORY

#include "base/embed.h"

EMBED_TEXT("html_page_head", HTML_PAGE_DIRECTORY "/head.html");
EMBED_TEXT("html_page_tail", HTML_PAGE_DIRECTORY "/tail.html");

#else

const char html_page_head[] = "", html_page_tail[] = "";

#endif

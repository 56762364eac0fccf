/* What web/build.mk made of web/: the page before its data and after it. */
#pragma once

/* Empty in a build without the page. */
extern const char html_page_head[], html_page_tail[];

#ifdef HTML_PAGE_DIRECTORY
#define HTML_PAGE_MISSING NULL
#else
#define HTML_PAGE_MISSING                                                                          \
	"this vmbpf was built without Node.js and npm; install them, run 'scripts/setup web' "     \
	"and then 'make'"
#endif

/* --prom: a file of metrics that a reader such as node_exporter always finds whole. */
#pragma once

#include <sys/stat.h>

#include "engine/report/reporter.h"
#include "output/outlet.h"

struct draft {
	char name[32];
	int descriptor;
	int failure; /* an errno, or 0 */
};

/* Without --prom, or zeroed, it does nothing. */
struct prom_file {
	const struct options *options;
	int directory; /* held, so that the path cannot be made to lead elsewhere */
	const char *name;
	char *label;
	struct stat original; /* zeroed if there was no file */
	bool only_at_end;
	void *format_state;
	struct outlet outlet; /* whose thread has the rest to itself */
	struct draft draft;   /* zeroed between updates */
	int failure;          /* the errno of the latest update, or 0 */
};

/* Changes no file. Needs prom_file_close() even after an error. */
int prom_file_open(struct prom_file *file, const struct options *options, struct error *error);
/* Fails if the metrics would replace the file that @descriptor leads to. */
int prom_file_check_apart(const struct prom_file *file, int descriptor, struct error *error);
void prom_file_watch(struct prom_file *file, struct reporter *reporter);
/* Returns false if the last update failed, which it has said. */
bool prom_file_close(struct prom_file *file);

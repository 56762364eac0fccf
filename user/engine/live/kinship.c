#include "engine/live/kinship.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/id_map.h"
#include "capture/ring/emit.h"
#include "host/pagemap.h"
#include "host/procfs.h"
#include "model/memory/pages/page_run.h"
#include "model/mirror.h"

#define SURVEY_DUTY 500
#define MAX_VERSIONS 64

/* Frames that lie at the addresses of one window; a page may have several in different processes.
 */
struct version {
	struct version *next;
	uint32_t frames[WINDOW_PAGES]; /* the low bits, plus one; 0 where there is none yet */
};

struct survey {
	struct capture *capture;
	const struct model *mirror;
	uint64_t first_version;
	struct id_map versions; /* by the window's address */
};

static void free_versions(void *first)
{
	for (struct version *version = first, *next; version; version = next) {
		next = version->next;
		free(version);
	}
}

/* From 1. Without CAP_SYS_ADMIN every frame reads as 0, and so all are of the first version. */
static unsigned version_of(struct survey *survey, uint64_t window, unsigned page, uint32_t frame)
{
	struct version *version = id_map_get(&survey->versions, window);
	unsigned number = 1;

	if (!version)
		id_map_put(&survey->versions, window, version = NEW(struct version));
	for (; version->frames[page] && version->frames[page] != frame + 1; number++) {
		if (number == MAX_VERSIONS)
			return 0;
		version = version->next = version->next ?: NEW(struct version);
	}
	version->frames[page] = frame + 1;
	return number;
}

static void survey_window(struct survey *survey, uint32_t pid, int pagemap,
			  const struct private_window *window)
{
	struct page_bits by_version[MAX_VERSIONS + 1] = { 0 };
	uint64_t entries[WINDOW_PAGES];

	if (!pagemap_read(pagemap, window->address, entries, WINDOW_PAGES))
		return;
	for (unsigned page = 0; page < WINDOW_PAGES; page++)
		if ((entries[page] & (PAGEMAP_PRESENT | PAGEMAP_FILE)) == PAGEMAP_PRESENT)
			page_bits_set(
				&by_version[entries[page] & PAGEMAP_EXCLUSIVE
						    ? 0
						    : version_of(survey, window->address, page,
								 entries[page] & INT32_MAX)],
				page);
	page_bits_keep(&by_version[0], &window->claimed);
	for (unsigned version = 0; version <= MAX_VERSIONS; version++) {
		struct event event = { .type = EVENT_SHARED_PAGES,
				       .pid = pid,
				       .shared_pages = { window->address,
							 version ? survey->first_version + version
								 : 0,
							 { 0 } } };

		memcpy(event.shared_pages.pages, by_version[version].words,
		       sizeof(event.shared_pages.pages));
		if (!page_bits_empty(&by_version[version]))
			capture_emit(survey->capture, &event);
	}
}

static void survey_process(struct survey *survey, uint32_t pid)
{
	AUTO_CLOSE int pagemap = procfs_open(procfs_live_thread(pid), "pagemap", O_RDONLY);
	struct private_window window = { 0 };

	while (pagemap >= 0 && mirror_next_private_window(survey->mirror, pid, &window))
		survey_window(survey, pid, pagemap, &window);
}

void kinship_survey(struct kinship *kinship, struct capture *capture, const struct model *mirror)
{
	struct survey survey = { capture, mirror, kinship->versions_used, { 0 } };
	uint64_t began_ns = capture_clock(capture);
	size_t count;
	AUTO_FREE uint32_t *pids = capture_list_processes(capture, &count);

	for (size_t i = 0; count > 1 && i < count; i++)
		survey_process(&survey, pids[i]);
	id_map_clear(&survey.versions, free_versions);
	kinship->versions_used += MAX_VERSIONS;
	kinship->next_survey_ns = began_ns + SURVEY_DUTY * (capture_clock(capture) - began_ns);
}

bool kinship_keep_up(struct kinship *kinship, struct capture *capture, const struct model *mirror)
{
	bool is_due = capture_clock(capture) >= kinship->next_survey_ns;

	if (is_due)
		kinship_survey(kinship, capture, mirror);
	return is_due;
}

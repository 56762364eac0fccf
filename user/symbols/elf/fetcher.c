#include "symbols/elf/fetcher.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "host/machine.h"
#include "symbols/elf/debug_file.h"

#define LIBRARY "libdebuginfod.so.1"

struct job {
	struct build_id id;
	struct fetched result;
};

struct fetcher {
	void *client;
	int (*find)(void *client, const unsigned char *id, int id_size, char **path);
	void (*end)(void *client);
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	ARRAY(struct job) jobs;
	size_t done, taken; /* how many of them */
};

/* The library gives its callback no context, and there is one fetcher. */
static bool is_closing;

static int on_progress(void *client UNUSED, long part UNUSED, long whole UNUSED)
{
	return __atomic_load_n(&is_closing, __ATOMIC_RELAXED);
}

static struct elf_file *fetch(const struct fetcher *fetcher, struct build_id id)
{
	return id.size ? elf_file_open(fetcher->find(fetcher->client, id.bytes, id.size, NULL))
		       : NULL;
}

static void *work(void *context)
{
	struct fetcher *fetcher = context;

	pthread_mutex_lock(&fetcher->lock);
	while (!is_closing) {
		if (fetcher->done == fetcher->jobs.count) {
			pthread_cond_wait(&fetcher->changed, &fetcher->lock);
			continue;
		}

		struct job job = fetcher->jobs.items[fetcher->done];

		pthread_mutex_unlock(&fetcher->lock);
		job.result.debug = fetch(fetcher, job.id);
		job.result.shared = job.result.debug
					    ? fetch(fetcher, debug_file_shared_id(job.result.debug))
					    : NULL;
		pthread_mutex_lock(&fetcher->lock);
		fetcher->jobs.items[fetcher->done++] = job;
		pthread_cond_broadcast(&fetcher->changed);
	}
	pthread_mutex_unlock(&fetcher->lock);
	return NULL;
}

/* Signals must go on waking the thread that traces. */
static void start_thread(struct fetcher *fetcher)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	if (pthread_create(&fetcher->thread, NULL, work, fetcher))
		abort(); /* as any allocation does */
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

struct fetcher *fetcher_open(struct error *error)
{
	void *library = dlopen(LIBRARY, RTLD_NOW);
	void *(*begin)(void) = library ? dlsym(library, "debuginfod_begin") : NULL;

	if (!*(getenv("DEBUGINFOD_URLS") ?: "") || !begin) {
		error_set(error,
			  begin ? "--debuginfod needs servers in DEBUGINFOD_URLS; sudo drops it "
				  "unless it is given as sudo DEBUGINFOD_URLS=... vmbpf"
				: "--debuginfod needs " LIBRARY
				  "; install the package libdebuginfod1");
		return NULL;
	}

	struct fetcher *fetcher = NEW(struct fetcher);
	void (*set_callback)(void *, __typeof__(on_progress) *) =
		dlsym(library, "debuginfod_set_progressfn");

	*fetcher = (struct fetcher){ begin(), dlsym(library, "debuginfod_find_debuginfo"),
				     dlsym(library, "debuginfod_end"),
				     .lock = PTHREAD_MUTEX_INITIALIZER,
				     .changed = PTHREAD_COND_INITIALIZER };
	set_callback(fetcher->client, on_progress);
	is_closing = false;
	start_thread(fetcher);
	return fetcher;
}

void fetcher_close(struct fetcher *fetcher)
{
	if (!fetcher)
		return;
	pthread_mutex_lock(&fetcher->lock);
	__atomic_store_n(&is_closing, true, __ATOMIC_RELAXED);
	pthread_cond_broadcast(&fetcher->changed);
	pthread_mutex_unlock(&fetcher->lock);
	pthread_join(fetcher->thread, NULL);
	fetcher->end(fetcher->client);
	ARRAY_FREE(&fetcher->jobs);
	free(fetcher);
}

void fetcher_ask(struct fetcher *fetcher, struct build_id id, void *context)
{
	pthread_mutex_lock(&fetcher->lock);
	ARRAY_PUSH(&fetcher->jobs, (struct job){ id, { .context = context } });
	pthread_cond_broadcast(&fetcher->changed);
	pthread_mutex_unlock(&fetcher->lock);
}

bool fetcher_take(struct fetcher *fetcher, uint64_t patience_ns, struct fetched *fetched)
{
	uint64_t end_ns = host_clock(CLOCK_REALTIME) + patience_ns;
	struct timespec end = { (time_t)(end_ns / NS_PER_SECOND), (long)(end_ns % NS_PER_SECOND) };

	pthread_mutex_lock(&fetcher->lock);
	while (patience_ns && fetcher->taken == fetcher->done &&
	       fetcher->done < fetcher->jobs.count &&
	       pthread_cond_timedwait(&fetcher->changed, &fetcher->lock, &end) == 0)
		;

	bool found = fetcher->taken < fetcher->done;

	if (found)
		*fetched = fetcher->jobs.items[fetcher->taken++].result;
	pthread_mutex_unlock(&fetcher->lock);
	return found;
}

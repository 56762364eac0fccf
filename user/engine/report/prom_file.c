#include "engine/report/prom_file.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/random.h>

#include "base/cleanup.h"
#include "base/safe_path.h"
#include "engine/report/formats.h"
#include "log/framing.h"
#include "output/message.h"

#define SUFFIX ".prom"
/* Whatever the umask: the collector runs as another user, and the directory's mode can hide it. */
#define READABLE_MODE 0644
/* Figures that would wait behind such a write are out of date by then. */
#define SKIP_AFTER_NS NS_PER_SECOND

/* Under a name that cannot be guessed and that no collector reads. */
static struct draft create_draft(const struct prom_file *file)
{
	struct draft draft = { .descriptor = -1 };
	uint32_t salt = 0;

	TEMP_FAILURE_RETRY(getrandom(&salt, sizeof(salt), GRND_INSECURE));
	snprintf(draft.name, sizeof(draft.name), ".vmbpf-%08x.tmp", salt);
	draft.descriptor = openat(file->directory, draft.name,
				  O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, READABLE_MODE);
	draft.failure = draft.descriptor < 0 ? errno : 0;
	return draft;
}

static bool holds_log(const struct prom_file *file)
{
	AUTO_CLOSE int descriptor =
		openat(file->directory, file->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	uint8_t head[LOG_MAGIC_BYTES];
	ssize_t size = descriptor < 0 ? -1 : read(descriptor, head, sizeof(head));

	return size > 0 && log_has_magic(head, size);
}

static int check_replaceable(struct prom_file *file, const char *path, struct error *error)
{
	if (fstatat(file->directory, *file->name ? file->name : ".", &file->original,
		    AT_SYMLINK_NOFOLLOW))
		return errno == ENOENT ? 0 : error_set_errno(error, "cannot examine %s", path);
	if (S_ISLNK(file->original.st_mode))
		return error_set(error, "%s is a symbolic link; name the file itself", path);
	if (!S_ISREG(file->original.st_mode))
		return error_set(error, "%s is not a regular file; give --prom the name of one",
				 path);
	if (holds_log(file))
		return error_set(error, "%s is a vmbpf log; give --prom another name", path);
	return 0;
}

static int check_writable(const struct prom_file *file, const char *path, struct error *error)
{
	struct draft draft = create_draft(file);

	if (draft.descriptor < 0)
		return error_set_errno(error, "cannot write metrics in the directory of %s", path);
	close(draft.descriptor);
	unlinkat(file->directory, draft.name, 0);
	return 0;
}

/* A collector refuses the same series from two files, so each has its name as a label. */
static char *label_for(const char *name)
{
	const char *dot = strrchr(name, '.');
	size_t length =
		dot && dot > name && !strcmp(dot, SUFFIX) ? (size_t)(dot - name) : strlen(name);

	return xasprintf("%.*s", (int)length, name);
}

int prom_file_open(struct prom_file *file, const struct options *options, struct error *error)
{
	const char *path = options->prom_path;

	if (!path)
		return 0;

	const char *name = basename(path);

	*file = (struct prom_file){ .options = options,
				    .name = name,
				    .label = label_for(name),
				    .format_state = xcalloc(1, prom_format.state_size) };
	file->directory = safe_path_open_parent(path, error);
	if (file->directory < 0)
		return -1;
	if (check_replaceable(file, path, error) || check_writable(file, path, error))
		return -1;
	if (fnmatch("*.prom", name, 0) != 0)
		message("node_exporter reads only files named *.prom, and will pass over %s", path);
	return 0;
}

int prom_file_check_apart(const struct prom_file *file, int descriptor, struct error *error)
{
	struct stat other;

	if (!file->original.st_nlink || fstat(descriptor, &other) ||
	    other.st_dev != file->original.st_dev || other.st_ino != file->original.st_ino)
		return 0;
	return error_set(error, "this run already uses %s; give --prom another name",
			 file->options->prom_path);
}

static int add_to_draft(void *context, const void *bytes, size_t size)
{
	struct prom_file *file = context;
	struct draft *draft = &file->draft;

	if (!*draft->name)
		*draft = create_draft(file);
	draft->failure = draft->failure ?: spool_write_all(draft->descriptor, bytes, size);
	return 0;
}

/* A rename replaces a link that has been put in the file's place; it does not follow it. */
static int replace(const struct prom_file *file, const struct draft *draft)
{
	int failure = draft->failure;

	if (draft->descriptor < 0)
		return failure;
	fchmod(draft->descriptor, READABLE_MODE); /* a filesystem without modes needs none */
	if (close(draft->descriptor) && !failure)
		failure = errno;
	if (!failure && renameat(file->directory, draft->name, file->directory, file->name))
		failure = errno;
	if (failure)
		unlinkat(file->directory, draft->name, 0);
	return failure;
}

/* A full disk is no reason to end a long trace, and may pass. */
static int publish_draft(void *context, const char *outlook)
{
	struct prom_file *file = context;

	add_to_draft(file, "", 0);

	int failure = replace(file, &file->draft);

	if (failure && failure != file->failure)
		message("cannot update %s: %s%s", file->options->prom_path, strerror(failure),
			outlook);
	file->failure = failure;
	file->draft = (struct draft){ 0 };
	return 0;
}

static bool can_take_update(struct prom_file *file, bool final)
{
	const struct spool_target target = { add_to_draft, publish_draft, file };
	struct error error;

	if (!file->outlet.spool &&
	    outlet_start(&file->outlet, &target, file->options->prom_path, 0, &error)) {
		if (!file->failure)
			message("%s", error.message);
		file->failure = EAGAIN;
		return false;
	}
	outlet_watch(&file->outlet);
	return final || spool_stuck_ns(file->outlet.spool) < SKIP_AFTER_NS;
}

static void update(void *context, const struct view_context *moment)
{
	struct prom_file *file = context;
	struct view_context totals = *moment;
	struct report report = { 0 };

	if ((file->only_at_end && !moment->final) || !can_take_update(file, moment->final))
		return;

	const struct print_options print = { .out = spool_stream(file->outlet.spool),
					     .top = file->options->top,
					     .trace = file->label };

	totals.final = true;
	view_render(&meta_view, &totals, &report);
	for (const char *const *name = prom_format.default_views; *name; name++)
		view_render(view_find(*name), &totals, &report);
	view_render(&health_view, &totals, &report);
	prom_format.print(file->format_state, &print, &report,
			  &(struct occasion){ .time_ns = moment->time_ns, .final = moment->final });
	spool_mark(file->outlet.spool, moment->final ? "" : "; trying again each interval");
	report_clear(&report);
}

void prom_file_watch(struct prom_file *file, struct reporter *reporter)
{
	if (file->options)
		reporter_add_watcher(reporter, (struct watcher){ update, file });
}

bool prom_file_close(struct prom_file *file)
{
	if (!file->options)
		return true;
	outlet_finish(&file->outlet);
	cleanup_descriptor(&file->directory);
	prom_format.clear(file->format_state);
	free(file->format_state);
	free(file->label);
	return !file->failure;
}

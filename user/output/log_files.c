#include "output/log_files.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/safe_path.h"
#include "output/message.h"
#include "output/output.h"

char *log_files_path(const struct log_files *files, uint64_t number)
{
	return xasprintf("%s%04" PRIu64 "%s", files->stem, number, files->extension);
}

/* 0 unless @name is one of the series. */
static uint64_t number_of(const struct log_files *files, const char *name)
{
	const char *stem = safe_path_leaf(files->stem);
	char *end;

	if (strncmp(name, stem, strlen(stem)) != 0 || !isdigit((unsigned char)name[strlen(stem)]))
		return 0;

	uint64_t number = strtoull(name + strlen(stem), &end, 10);

	return strcmp(end, files->extension) == 0 && number < UINT32_MAX ? number : 0;
}

/* Only an ordinary file of this user's, under the very name that it would get, is ours to delete.
 */
static bool is_earlier_log(const struct log_files *files, const char *name, uint64_t number)
{
	AUTO_FREE char *path = log_files_path(files, number);
	struct stat status;

	return strcmp(safe_path_leaf(path), name) == 0 &&
	       fstatat(files->directory, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
	       S_ISREG(status.st_mode) && status.st_uid == geteuid();
}

static int compare_numbers(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void continue_series(struct log_files *files)
{
	AUTO_CLOSEDIR DIR *entries =
		fdopendir(openat(files->directory, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
	uint64_t highest = 0;

	for (const struct dirent *entry; entries && (entry = readdir(entries));) {
		uint64_t number = number_of(files, entry->d_name);

		highest = MAX(highest, number);
		if (files->most && number && is_earlier_log(files, entry->d_name, number))
			ARRAY_PUSH(&files->numbers, number);
	}
	ARRAY_SORT(&files->numbers, compare_numbers);
	files->earlier = files->numbers.count;
	files->next_number = highest + 1;
}

/* A flight recorder may write its first file weeks later, which is too late to find out. */
static int check_place(const struct log_files *files, const char *path, struct error *error)
{
	struct stat status;

	if (output_is_inherited(path) ||
	    (fstatat(files->directory, safe_path_leaf(path), &status, 0) == 0 &&
	     !S_ISREG(status.st_mode)))
		return error_set(error, "several logs will be written, so -o needs a file's name, "
					"such as a.vmb");
	if (faccessat(files->directory, ".", W_OK | X_OK, AT_EACCESS))
		return error_set_errno(error, "cannot write the log to %s", path);

	AUTO_FREE char *first = log_files_path(files, files->next_number);

	if (fstatat(files->directory, safe_path_leaf(first), &status, 0) && errno == ENAMETOOLONG)
		return error_set_errno(error, "cannot write the log to %s", first);
	return 0;
}

int log_files_open(struct log_files *files, const char *path, uint64_t most, struct error *error)
{
	const char *leaf = basename(path);
	const char *dot = strrchr(leaf, '.');
	const char *extension = dot && dot != leaf ? dot : strchr(leaf, '\0');

	*files = (struct log_files){ .directory = safe_path_open_parent(path, error),
				     .stem = xasprintf("%.*s.", (int)(extension - path), path),
				     .extension = extension,
				     .most = most,
				     .file = -1 };
	if (files->directory < 0)
		return -1;
	continue_series(files);
	return check_place(files, path, error);
}

void log_files_close(struct log_files *files)
{
	if (!files->stem)
		return;
	cleanup_descriptor(&files->file);
	cleanup_descriptor(&files->directory);
	free(files->stem);
	ARRAY_FREE(&files->numbers);
}

static void remove_oldest(struct log_files *files)
{
	uint64_t *numbers = files->numbers.items;
	AUTO_FREE char *path = log_files_path(files, numbers[0]);

	unlinkat(files->directory, safe_path_leaf(path), 0);
	files->earlier -= files->earlier > 0;
	memmove(numbers, numbers + 1, --files->numbers.count * sizeof(*numbers));
}

/* O_EXCL passes over whatever has the name, a planted link or FIFO included. */
static int begin_file(struct log_files *files)
{
	while (files->file < 0) {
		AUTO_FREE char *path = log_files_path(files, files->next_number++);

		files->file = openat(files->directory, safe_path_leaf(path),
				     O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, OUTPUT_PRIVATE_MODE);
		if (files->file < 0 && errno != EEXIST)
			return errno;
	}
	ARRAY_PUSH(&files->numbers, files->next_number - 1);
	while (files->most && files->numbers.count > files->most)
		remove_oldest(files);
	return 0;
}

static int write_bytes(void *context, const void *bytes, size_t size)
{
	struct log_files *files = context;
	int error = files->file < 0 ? begin_file(files) : 0;

	return error ?: spool_write_all(files->file, bytes, size);
}

static int end_file(void *context, const char *reason)
{
	struct log_files *files = context;
	AUTO_FREE char *path = log_files_path(files, files->next_number - 1);
	int file = files->file;

	/* A machine that sets off a flight recorder may be about to go down. */
	if (*reason && fdatasync(file) && errno != EINVAL)
		return errno;
	files->file = -1;
	if (file >= 0 && close(file))
		return errno;
	if (*reason)
		message("wrote %s: %s", path, reason);
	return 0;
}

struct spool_target log_files_target(struct log_files *files)
{
	return (struct spool_target){ write_bytes, end_file, files };
}

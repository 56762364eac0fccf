#include "output/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/safe_path.h"
#include "log/framing.h"

#define OPEN_FLAGS (O_CREAT | O_NOFOLLOW | O_NOCTTY | O_CLOEXEC)
#define NO_READER_YET (-2)
#define FIFO_RETRY_US 20000
#define ORDINARY_MODE 0666

int output_explain(enum output_purpose purpose, const char *name, int write_error,
		   struct error *error)
{
	const char *fix = write_error == ENOSPC || write_error == EDQUOT
				  ? "; free some space or write elsewhere"
			  : write_error == EPIPE ? " (its reader has gone)"
						 : "";

	return error_set(error, "cannot write the %s to %s: %s%s",
			 purpose == OUTPUT_LOG ? "log" : "report", name, strerror(write_error),
			 fix);
}

static int cannot_write(const struct output *output, struct error *error)
{
	return output_explain(output->purpose, output->name, errno, error);
}

/* The descriptor that @path stands for, or -1. These names are links, which are not followed. */
static int inherited_descriptor(const char *path)
{
	static const char *const directories[] = { "/dev/fd/", "/proc/self/fd/" };

	if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
		return STDOUT_FILENO;
	if (strcmp(path, "/dev/stderr") == 0)
		return STDERR_FILENO;
	for (size_t i = 0; i < ARRAY_SIZE(directories); i++) {
		size_t length = strlen(directories[i]);
		char *end;

		if (strncmp(path, directories[i], length) != 0)
			continue;

		long number = strtol(path + length, &end, 10);

		if (end > path + length && !*end && number <= INT32_MAX)
			return (int)number;
	}
	return -1;
}

bool output_is_inherited(const char *path)
{
	return inherited_descriptor(path) >= 0;
}

/* Never blocks. Returns the descriptor, -1, or NO_READER_YET for a FIFO that is worth the wait. */
static int try_to_open(struct output *output, struct error *error)
{
	mode_t mode = output->purpose == OUTPUT_LOG ? OUTPUT_PRIVATE_MODE : ORDINARY_MODE;
	const char *leaf = safe_path_leaf(output->name);
	int descriptor = openat(output->directory, leaf, OPEN_FLAGS | O_EXCL | O_RDWR, mode);
	struct stat status;

	output->created = descriptor >= 0;
	if (output->created)
		return descriptor;
	if (errno != EEXIST || fstatat(output->directory, leaf, &status, AT_SYMLINK_NOFOLLOW))
		return cannot_write(output, error);
	if (S_ISLNK(status.st_mode))
		return error_set(error, "%s is a symbolic link; name the file itself",
				 output->name);
	if (S_ISBLK(status.st_mode))
		return error_set(error, "%s is a block device; name a file", output->name);
	/* O_CREAT again, so that fs.protected_regular and fs.protected_fifos apply. */
	descriptor = openat(output->directory, leaf,
			    OPEN_FLAGS | O_NONBLOCK | (S_ISREG(status.st_mode) ? O_RDWR : O_WRONLY),
			    mode);
	if (descriptor >= 0)
		return descriptor;
	if (errno != ENXIO || !S_ISFIFO(status.st_mode))
		return cannot_write(output, error);
	if (safe_path_trusts(&status))
		return NO_READER_YET;
	return error_set(error, "%s is another user's FIFO, and has no reader; start that first",
			 output->name);
}

static int open_by_name(struct output *output, struct error *error)
{
	int descriptor = -1;

	output->directory = safe_path_open_parent(output->name, error);
	while (output->directory >= 0 && (descriptor = try_to_open(output, error)) == NO_READER_YET)
		usleep(FIFO_RETRY_US);
	if (descriptor >= 0)
		fcntl(descriptor, F_SETFL, 0);
	else
		cleanup_descriptor(&output->directory);
	return descriptor;
}

static int check_replaceable(const struct output *output, struct error *error)
{
	int descriptor = fileno(output->stream);
	uint8_t head[LOG_MAGIC_BYTES];
	ssize_t size = pread(descriptor, head, sizeof(head), 0);

	if (size < 0)
		return cannot_write(output, error);
	if (output->status.st_nlink > 1)
		return error_set(
			error,
			"%s is a hard link, so another file would change with it; remove it "
			"or choose another name",
			output->name);

	bool is_log = log_has_magic(head, size);

	if (output->purpose == OUTPUT_REPORT)
		return is_log ? error_set(error, "%s is a vmbpf log; give --report another name",
					  output->name)
			      : 0;
	if (size && !is_log)
		return error_set(
			error, "%s exists and is not a vmbpf log; remove it or choose another name",
			output->name);
	if (flock(descriptor, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		return error_set(error, "another vmbpf is recording to %s; choose another name",
				 output->name);
	return 0;
}

static int check_destination(struct output *output, bool by_name, struct error *error)
{
	if (fstat(fileno(output->stream), &output->status))
		return cannot_write(output, error);
	if (output->purpose == OUTPUT_LOG && isatty(fileno(output->stream)))
		return error_set(error,
				 "%s is a terminal and the log is binary; use a file or pipe",
				 output->name);
	output->replaces = by_name && S_ISREG(output->status.st_mode);
	return output->replaces ? check_replaceable(output, error) : 0;
}

int output_open(struct output *output, const char *path, enum output_purpose purpose,
		struct error *error)
{
	int inherited = inherited_descriptor(path);
	int descriptor;

	*output = (struct output){ .purpose = purpose,
				   .directory = -1,
				   .name = inherited == STDOUT_FILENO ? "standard output" : path };
	if (inherited < 0)
		descriptor = open_by_name(output, error);
	else if ((descriptor = fcntl(inherited, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)) < 0)
		cannot_write(output, error);
	if (descriptor < 0)
		return -1;
	output->stream = fdopen(descriptor, "w");
	if (!output->stream) {
		errno = errno == EINVAL ? EBADF : errno; /* it is not open for writing */
		cannot_write(output, error);
		close(descriptor);
		cleanup_descriptor(&output->directory);
		return -1;
	}
	/* A terminal's line buffering would cost a write for each row. */
	setvbuf(output->stream, NULL, _IOFBF, 0);
	if (check_destination(output, inherited < 0, error) == 0)
		return 0;
	output_close(output, 0, error);
	return -1;
}

int output_begin(struct output *output, struct error *error)
{
	if (!output->replaces)
		return 0;

	int descriptor = fileno(output->stream);

	/* A filesystem without modes refuses to change them, and has none to be private with. */
	if (output->purpose == OUTPUT_LOG && fchmod(descriptor, OUTPUT_PRIVATE_MODE) &&
	    !output->created && output->status.st_uid != geteuid())
		return error_set_errno(error, "cannot make %s private", output->name);
	if (ftruncate(descriptor, 0))
		return cannot_write(output, error);
	output->begun = true;
	return 0;
}

int output_close(struct output *output, int write_error, struct error *error)
{
	if (!output->stream)
		return 0;
	if (output->created && !output->begun)
		unlinkat(output->directory, safe_path_leaf(output->name), 0);
	cleanup_descriptor(&output->directory);
	if (fclose(output->stream) && !write_error)
		write_error = errno;
	output->stream = NULL;
	errno = write_error;
	return write_error ? cannot_write(output, error) : 0;
}

bool output_collides(const struct output *output, int descriptor)
{
	struct stat other;

	/* /dev/null can take any number of outputs. */
	return output->stream && !S_ISCHR(output->status.st_mode) &&
	       fstat(descriptor, &other) == 0 && other.st_dev == output->status.st_dev &&
	       other.st_ino == output->status.st_ino;
}

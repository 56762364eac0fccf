#include "base/input.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/cleanup.h"

#define READ_BYTES (128 * KIB)

static int create_copy(struct input *input, struct error *error)
{
	const char *chosen = getenv("TMPDIR");
	const char *directory = chosen && *chosen ? chosen : "/tmp";
	AUTO_FREE char *path = xasprintf("%s/vmbpf.XXXXXX", directory);

	input->copy = mkostemp(path, O_CLOEXEC);
	if (input->copy < 0)
		return error_set_errno(error, "cannot keep a copy of %s in %s (set TMPDIR)",
				       input->name, directory);
	unlink(path);
	return 0;
}

static int examine(struct input *input, bool rereadable, struct error *error)
{
	struct stat status;

	if (input->descriptor < 0 || fstat(input->descriptor, &status))
		return error_set_errno(error, "cannot open %s", input->name);
	if (S_ISDIR(status.st_mode))
		return error_set(error, "%s is a directory; name a file", input->name);
	/* A file in procfs has no size, and changes between reads. */
	if (S_ISREG(status.st_mode) && status.st_size)
		input->origin = lseek(input->descriptor, 0, SEEK_CUR);
	if (input->origin >= 0 && status.st_size > input->origin)
		input->size = status.st_size - input->origin;
	return rereadable && input->origin < 0 ? create_copy(input, error) : 0;
}

int input_open(struct input *input, const char *path, bool rereadable, struct error *error)
{
	bool standard = strcmp(path, "-") == 0;

	*input = (struct input){
		.name = standard ? "standard input" : path,
		.descriptor = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
				       : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY),
		.buffer = xcalloc(READ_BYTES, 1),
		.capacity = READ_BYTES,
		.origin = -1,
		.copy = -1,
	};
	if (examine(input, rereadable, error) == 0)
		return 0;
	input_close(input);
	return -1;
}

void input_close(struct input *input)
{
	cleanup_descriptor(&input->descriptor);
	cleanup_descriptor(&input->copy);
	free(input->buffer);
}

static bool write_all(int descriptor, const uint8_t *bytes, size_t size)
{
	while (size) {
		ssize_t written = TEMP_FAILURE_RETRY(write(descriptor, bytes, size));

		if (written < 0)
			return false;
		bytes += written;
		size -= written;
	}
	return true;
}

static void read_more(struct input *input)
{
	uint8_t *space = input->buffer + input->end;
	ssize_t size = TEMP_FAILURE_RETRY(
		read(input->descriptor, space, MIN(input->capacity - input->end, READ_BYTES)));

	if (size < 0 || (input->copy >= 0 && !write_all(input->copy, space, size)))
		input->read_error = errno;
	else
		input->end += size;
	input->ended = !size || input->read_error;
}

/* Leaves as much room again as was asked for, so that moving bytes costs linear time. */
static void make_room(struct input *input, size_t size)
{
	if (input->capacity < 2 * size + READ_BYTES) {
		input->capacity = MAX(2 * size + READ_BYTES, 2 * input->capacity);
		input->buffer = xreallocarray(input->buffer, input->capacity, 1);
	}
	memmove(input->buffer, input->buffer + input->start, input->end - input->start);
	input->end -= input->start;
	input->start = 0;
}

struct cursor input_peek(struct input *input, size_t size)
{
	if (!input->ended && input->start + size > input->capacity)
		make_room(input, size);
	while (input->end - input->start < size && !input->ended)
		read_more(input);
	return cursor_over(input->buffer + input->start, input->end - input->start);
}

void input_consume(struct input *input, size_t size)
{
	input->start += size;
	input->consumed += size;
}

void input_rewind(struct input *input)
{
	if (input->copy >= 0) {
		close(input->descriptor);
		input->descriptor = input->copy;
		input->copy = -1;
		input->origin = 0;
	}
	if (lseek(input->descriptor, input->origin, SEEK_SET) < 0)
		input->read_error = errno;
	input->ended = input->read_error;
	input->start = input->end = input->consumed = 0;
}

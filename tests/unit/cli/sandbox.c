#include "cli/sandbox.h"

#include <fcntl.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/input.h"
#include "cli/dispatch.h"
#include "unit.h"

struct sandbox {
	char directory[32];
	int origin;
	char *out, *err;
};

int sandbox_enter(void **state)
{
	struct sandbox *sandbox = *state = NEW(struct sandbox);

	*sandbox = (struct sandbox){ .directory = "/tmp/vmbpf-test.XXXXXX",
				     .origin = open(".", O_RDONLY | O_DIRECTORY) };
	return mkdtemp(sandbox->directory) ? chdir(sandbox->directory) : -1;
}

int sandbox_leave(void **state)
{
	AUTO_FREE struct sandbox *sandbox = *state;
	AUTO_CLOSEDIR DIR *directory = opendir(sandbox->directory);
	AUTO_CLOSE int origin = sandbox->origin;

	for (struct dirent *entry; (entry = readdir(directory));)
		unlinkat(dirfd(directory), entry->d_name, 0);
	free(sandbox->out);
	free(sandbox->err);
	return fchdir(origin) || rmdir(sandbox->directory);
}

/* Returns a copy of what @descriptor was. */
static int redirect(int descriptor, const char *path)
{
	AUTO_CLOSE int file = creat(path, 0600);
	int saved = dup(descriptor);

	fflush(NULL);
	dup2(file, descriptor);
	return saved;
}

static void restore(int descriptor, int saved)
{
	fflush(NULL);
	dup2(saved, descriptor);
	close(saved);
}

struct outcome sandbox_run(void **state, const char *arguments)
{
	struct sandbox *sandbox = *state;
	AUTO_FREE char *words = xstrdup(arguments);
	char *argv[32] = { "vmbpf" };
	char *rest = words;

	for (size_t i = 1; rest && i + 1 < ARRAY_SIZE(argv); i++)
		argv[i] = strsep(&rest, " ");

	int out = redirect(STDOUT_FILENO, "stdout");
	int err = redirect(STDERR_FILENO, "stderr");
	int status = command_main(argv);

	restore(STDOUT_FILENO, out);
	restore(STDERR_FILENO, err);
	free(sandbox->out);
	free(sandbox->err);
	sandbox->out = sandbox_read("stdout", NULL);
	sandbox->err = sandbox_read("stderr", NULL);
	return (struct outcome){ status, sandbox->out, sandbox->err };
}

char *sandbox_read(const char *path, size_t *size)
{
	struct input input;
	struct error error;

	assert_int_equal(input_open(&input, path, false, &error), 0);

	struct cursor bytes = input_peek(&input, MIB);
	char *copy = memcpy(xcalloc(cursor_left(&bytes) + 1, 1), bytes.at, cursor_left(&bytes));

	if (size)
		*size = cursor_left(&bytes);
	input_close(&input);
	return copy;
}

void sandbox_write(const char *path, const void *bytes, size_t size)
{
	AUTO_CLOSE int file = creat(path, 0644);

	assert_int_equal(write(file, bytes, size), size);
}

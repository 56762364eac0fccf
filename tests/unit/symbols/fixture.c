#include "symbols/fixture.h"

#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <sys/stat.h>

#include "unit.h"

#include "base/alloc.h"
#include "base/cleanup.h"

char *fixture_path(const char *name)
{
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);

	return *name == '/' ? xstrdup(name)
			    : xasprintf("%s/../../fixtures/%s", dirname(self), name);
}

uint8_t *fixture_read(const char *name, size_t *size)
{
	AUTO_FREE char *path = fixture_path(name);
	AUTO_CLOSE int file = open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;

	assert_return_code(fstat(file, &status), 0);
	*size = status.st_size;

	uint8_t *bytes = xcalloc(*size, 1);

	assert_int_equal(read(file, bytes, *size), *size);
	return bytes;
}

void fixture_write(const char *path, const void *bytes, size_t size)
{
	AUTO_CLOSE int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0755);

	assert_int_equal(write(file, bytes, size), size);
	assert_return_code(ftruncate(file, size), 0);
}

void fixture_copy(const char *name, const char *path)
{
	size_t size;
	AUTO_FREE uint8_t *bytes = fixture_read(name, &size);

	fixture_write(path, bytes, size);
}

int scratch_create(void **state)
{
	*state = xstrdup("/tmp/vmbpf-symbols-XXXXXX");
	return !mkdtemp(*state);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
	(void)status, (void)kind, (void)walk;
	return remove(path);
}

int scratch_remove(void **state)
{
	AUTO_FREE char *directory = *state;

	return nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

char *scratch_path(void **state, const char *name)
{
	return xasprintf("%s/%s", (const char *)*state, name);
}

/* The programs built from tests/fixtures, and a directory to put copies in. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* A @name is a fixture's or an absolute path. What these return is to be freed. */
char *fixture_path(const char *name);
uint8_t *fixture_read(const char *name, size_t *size);

/* Both write in place if the file exists. */
void fixture_write(const char *path, const void *bytes, size_t size);
void fixture_copy(const char *name, const char *path);

/* A test whose state is the path of an empty directory. */
#define SCRATCH_TEST(function)                                                                     \
	cmocka_unit_test_setup_teardown(function, scratch_create, scratch_remove)
int scratch_create(void **state);
int scratch_remove(void **state);
char *scratch_path(void **state, const char *name);

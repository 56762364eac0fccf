/* Runs vmbpf's commands inside the test, in a directory of their own. */
#pragma once

#include <stddef.h>

/* The texts are valid until the next run. */
struct outcome {
	int status;
	const char *out, *err;
};

/* For cmocka_unit_test_setup_teardown(). */
int sandbox_enter(void **state);
int sandbox_leave(void **state);

/* @arguments are separated by spaces. Standard output also stays in the file "stdout". */
struct outcome sandbox_run(void **state, const char *arguments);

/* The caller frees the result, which is terminated. @size may be NULL. */
char *sandbox_read(const char *path, size_t *size);
void sandbox_write(const char *path, const void *bytes, size_t size);

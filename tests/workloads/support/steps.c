#include "steps.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Room for a path of the greatest length, in hexadecimal. */
#define LINE_SIZE (3 * PATH_MAX)

void require_failed(const char *file, int line, const char *condition)
{
	fprintf(stderr, "%s:%d: %s is false (%s)\n", file, line, condition, strerror(errno));
	_exit(EXIT_FAILURE);
}

static int open_pipe(const char *channel, const char *suffix, int mode)
{
	char path[PATH_MAX];

	REQUIRE(channel);
	snprintf(path, sizeof(path), "%s.%s", channel, suffix);
	int fd = open(path, mode | O_CLOEXEC);
	REQUIRE(fd >= 0);
	return fd;
}

static void answer(int fd, long first, long second)
{
	char line[64];
	int length = snprintf(line, sizeof(line), "%ld %ld\n", first, second);

	REQUIRE(write(fd, line, length) == length);
}

/* The test waits for each answer, so a read never runs into the next line. */
static bool read_line(int fd, char *line)
{
	size_t length = 0;

	while (length == 0 || line[length - 1] != '\n') {
		ssize_t count = read(fd, line + length, LINE_SIZE - length);

		if (count <= 0)
			return false;
		length += count;
	}
	line[length - 1] = '\0';
	return true;
}

/* A string comes as "x" and its bytes in hexadecimal, and is decoded in place. */
static union argument parse_argument(char *word)
{
	if (word[0] != 'x')
		return (union argument){ .number = strtol(word, NULL, 10) };

	char *end = word;
	for (const char *digits = word + 1; digits[0] && digits[1]; digits += 2)
		*end++ = (char)strtol((char[]){ digits[0], digits[1], '\0' }, NULL, 16);
	*end = '\0';
	return (union argument){ .text = word };
}

static long run_step(char *line, const struct step *step)
{
	union argument arguments[STEP_MAX_ARGUMENTS] = { 0 };
	const char *name = strsep(&line, " ");

	for (int i = 0; line && i < STEP_MAX_ARGUMENTS; i++)
		arguments[i] = parse_argument(strsep(&line, " "));
	if (strcmp(name, "exit") == 0)
		_exit((int)arguments[0].number);

	while (step->name && strcmp(step->name, name) != 0)
		step++;
	REQUIRE(step->name);
	if (step->run)
		return step->run(arguments);
	return syscall(step->system_call, arguments[0].number, arguments[1].number,
		       arguments[2].number, arguments[3].number, arguments[4].number,
		       arguments[5].number);
}

void serve_steps(const char *channel, const struct step *steps)
{
	int input = open_pipe(channel, "in", O_RDONLY);
	int output = open_pipe(channel, "out", O_WRONLY);
	char line[LINE_SIZE] = ""; /* touched now, so that no step has to fault it in */

	answer(output, getpid(), gettid());
	while (read_line(input, line)) {
		long result = run_step(line, steps);

		answer(output, result, result == -1 ? errno : 0);
	}
	_exit(EXIT_SUCCESS);
}

#include "base/safe_path.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/vfs.h>

#include "base/alloc.h"
#include "base/cleanup.h"

#define MOST_LINKS 40
#define DIRECTORY_FLAGS (O_PATH | O_DIRECTORY | O_CLOEXEC)

struct walk {
	const char *path;
	struct error *error;
	int directory;
	char *todo; /* the components that are left, which following a link adds to */
	int links;
	bool abroad; /* past /proc/PID/root, say, where links would mean something else to us */
};

bool safe_path_trusts(const struct stat *status)
{
	return status->st_uid == 0 || status->st_uid == geteuid();
}

const char *safe_path_leaf(const char *path)
{
	const char *leaf = basename(path);

	return *leaf ? leaf : ".";
}

static int give_up(const struct walk *walk)
{
	return error_set_errno(walk->error, "cannot write to %s", walk->path);
}

static int move_to(struct walk *walk, int directory)
{
	if (directory < 0)
		return give_up(walk);
	cleanup_descriptor(&walk->directory);
	walk->directory = directory;
	return 0;
}

static bool is_in_procfs(int directory)
{
	struct statfs system;

	return fstatfs(directory, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

static int follow(struct walk *walk, int link, const char *name)
{
	char target[PATH_MAX] = "";
	struct stat own, parent;

	if (fstat(link, &own) || fstat(walk->directory, &parent))
		return give_up(walk);
	errno = S_ISLNK(own.st_mode) ? ELOOP : ENOTDIR;
	if (!S_ISLNK(own.st_mode) || ++walk->links > MOST_LINKS)
		return give_up(walk);
	if (is_in_procfs(walk->directory)) {
		walk->abroad |= strcmp(name, "self") != 0;
		return move_to(walk, openat(walk->directory, name, DIRECTORY_FLAGS));
	}
	if (walk->abroad || !safe_path_trusts(&own) || !safe_path_trusts(&parent))
		return error_set(
			walk->error,
			"%s leads through %s, a symbolic link that someone else could have "
			"planted; name the real directory",
			walk->path, name);
	if (readlinkat(link, "", target, sizeof(target) - 1) < 0)
		return give_up(walk);

	AUTO_FREE char *rest = walk->todo;

	walk->todo = xasprintf("%s/%s", target, rest);
	return *target == '/' ? move_to(walk, open("/", DIRECTORY_FLAGS)) : 0;
}

static int take_step(struct walk *walk)
{
	AUTO_FREE char *name = walk->todo;
	char *rest = strchrnul(name, '/');

	walk->todo = xstrdup(rest + strspn(rest, "/"));
	*rest = '\0';
	if (!*name)
		return 0;

	int next = openat(walk->directory, name, DIRECTORY_FLAGS | O_NOFOLLOW);

	if (next >= 0 || errno != ENOTDIR)
		return move_to(walk, next);

	AUTO_CLOSE int link = openat(walk->directory, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);

	return link < 0 ? give_up(walk) : follow(walk, link, name);
}

int safe_path_open_parent(const char *path, struct error *error)
{
	struct walk walk = { .path = path,
			     .error = error,
			     .directory = -1,
			     .todo = xasprintf("%.*s", (int)(basename(path) - path), path) };
	int status = move_to(&walk, open(*path == '/' ? "/" : ".", DIRECTORY_FLAGS));

	while (!status && *walk.todo)
		status = take_step(&walk);
	free(walk.todo);
	if (status)
		cleanup_descriptor(&walk.directory);
	return status ?: walk.directory;
}

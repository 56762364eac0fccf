#include "capture/task/identity.h"

#include <ctype.h>
#include <grp.h>
#include <linux/capability.h>
#include <nss.h>
#include <pwd.h>
#include <stdbool.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>

#include "base/alloc.h"
#include "base/cleanup.h"

static bool parse_id(const char *text, uint32_t *id)
{
	char *end;
	unsigned long long value = strtoull(text, &end, 10);

	*id = value;
	return isdigit((unsigned char)*text) && !*end && value < UINT32_MAX;
}

/* A static program would load the NSS modules of another C library than its own. */
static void keep_to_files_if_static(void)
{
	if (getauxval(AT_BASE))
		return;
	__nss_configure_lookup("passwd", "files");
	__nss_configure_lookup("group", "files");
	__nss_configure_lookup("initgroups", "files");
}

static int find_user(struct identity *identity, const char *user, struct error *error)
{
	const struct passwd *account = getpwnam(user);

	if (!account && !parse_id(user, &identity->uid))
		return error_set(error, "--user: there is no user '%s'; give a name or a number",
				 user);
	account = account ?: getpwuid(identity->uid);
	identity->gid = identity->uid; /* never ours, which is usually root's */
	if (account)
		*identity = (struct identity){ .uid = account->pw_uid,
					       .gid = account->pw_gid,
					       .name = xstrdup(account->pw_name),
					       .home = xstrdup(account->pw_dir) };
	return 0;
}

static int find_group(struct identity *identity, const char *name, struct error *error)
{
	const struct group *group = getgrnam(name);

	if (group)
		identity->gid = group->gr_gid;
	else if (!parse_id(name, &identity->gid))
		return error_set(error, "--user: there is no group '%s'; give a name or a number",
				 name);
	return 0;
}

int identity_find(struct identity *identity, const char *text, struct error *error)
{
	AUTO_FREE char *user = xstrdup(text);
	char *group = user;

	strsep(&group, ":");
	keep_to_files_if_static();
	if (find_user(identity, user, error) ||
	    (group && *group && find_group(identity, group, error)))
		return -1;
	while (identity->name && getgrouplist(identity->name, identity->gid, identity->groups,
					      &identity->group_count) < 0)
		identity->groups =
			xreallocarray(identity->groups, identity->group_count, sizeof(gid_t));
	return 0;
}

void identity_clear(struct identity *identity)
{
	free(identity->groups);
	free(identity->name);
	free(identity->home);
}

static void set_variable(const char *name, const char *value)
{
	if (value)
		setenv(name, value, true);
	else
		unsetenv(name);
}

int identity_assume(const struct identity *identity)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };

	set_variable("USER", identity->name);
	set_variable("LOGNAME", identity->name);
	set_variable("HOME", identity->home ?: "/");
	if (setgroups(identity->group_count, identity->groups) ||
	    setresgid(identity->gid, identity->gid, identity->gid) ||
	    setresuid(identity->uid, identity->uid, identity->uid))
		return -1;
	/* Only a change away from root drops them by itself. */
	return identity->uid ? (int)syscall(SYS_capset, &header, none) : 0;
}

#include "capture/io/devices.h"

#include <limits.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/cleanup.h"
#include "capture/ring/emit.h"
#include "capture/ring/state.h"
#include "host/machine.h"
#include "host/text_file.h"

#define SECTOR_BYTES 512
#define LINE_BYTES 512
/* How long a number in use is trusted to mean the same device. */
#define TRUST_NS (100 * NS_PER_MS)

struct device {
	bool introduced;
	uint64_t trusted_until_ns;
	uint64_t sequence; /* the kernel's, which tells apart the disks that have had this number */
	struct device_counts_event sent;
};

static struct device *device_of(struct devices *devices, uint32_t number)
{
	struct device *device = id_map_get(&devices->by_number, number);

	if (!device)
		id_map_put(&devices->by_number, number, device = NEW(struct device));
	return device;
}

void devices_clear(struct devices *devices)
{
	id_map_clear(&devices->by_number, free);
}

/* A line has the two numbers and the name, then requests, merges, sectors and time each way. */
static bool read_counts(FILE *diskstats, struct device_counts_event *counts)
{
	uint64_t fields[7];
	char line[LINE_BYTES];
	char *next;

	if (!diskstats || !fgets(line, sizeof(line), diskstats))
		return false;

	uint32_t major = strtoul(line, &next, 10);
	uint32_t minor = strtoul(next, &next, 10);

	next += strspn(next, " ");
	next += strcspn(next, " ");
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		fields[i] = strtoull(next, &next, 10);
	*counts =
		(struct device_counts_event){ DEVICE_NUMBER(major, minor), fields[0], fields[4],
					      fields[2] * SECTOR_BYTES, fields[6] * SECTOR_BYTES };
	return true;
}

void devices_take_baseline(struct devices *devices)
{
	AUTO_FCLOSE FILE *diskstats = fopen("/proc/diskstats", "re");

	for (struct device_counts_event counts; read_counts(diskstats, &counts);)
		device_of(devices, counts.device)->sent = counts;
}

/* Counters start again when a number passes to a new device. */
static uint64_t growth(uint64_t now, uint64_t before)
{
	return now >= before ? now - before : now;
}

static uint64_t read_sequence(uint32_t number)
{
	char line[32];

	/* A partition goes by its disk's. */
	if (!host_read_line(line, sizeof(line), "/sys/dev/block/%u:%u/diskseq",
			    DEVICE_MAJOR(number), DEVICE_MINOR(number)))
		host_read_line(line, sizeof(line), "/sys/dev/block/%u:%u/../diskseq",
			       DEVICE_MAJOR(number), DEVICE_MINOR(number));
	return strtoull(line, NULL, 10);
}

/* Of every device, so that one which a target uses later does not get its past all at once. */
void devices_send_counts(struct capture *capture)
{
	AUTO_FCLOSE FILE *diskstats =
		capture->probes.sources & SOURCE_BLOCK ? fopen("/proc/diskstats", "re") : NULL;

	for (struct device_counts_event now; read_counts(diskstats, &now);) {
		struct device *device = device_of(capture->devices, now.device);
		struct device_counts_event change = {
			now.device,
			growth(now.read_requests, device->sent.read_requests),
			growth(now.write_requests, device->sent.write_requests),
			growth(now.read_bytes, device->sent.read_bytes),
			growth(now.write_bytes, device->sent.write_bytes),
		};

		device->sent = now;
		if (!change.read_requests && !change.write_requests && !change.read_bytes &&
		    !change.write_bytes)
			continue;
		capture_emit(capture, &(struct event){ .type = EVENT_DEVICE_COUNTS,
						       .device_counts = change });
	}
}

static uint32_t parse_number(const char *text)
{
	char *colon;
	uint32_t major = strtoul(text, &colon, 10);

	return *colon == ':' ? DEVICE_NUMBER(major, strtoul(colon + 1, NULL, 10)) : 0;
}

static uint32_t read_number(const char *directory, const char *relative)
{
	char line[32];

	host_read_line(line, sizeof(line), "%s/%s/dev", directory, relative);
	return parse_number(line);
}

/* mountinfo writes a space and the like as a backslash and three octal digits. */
static void unescape(char *text)
{
	char *out = text;

	for (; *text; text++) {
		if (*text == '\\' && strspn(text + 1, "01234567") >= 3) {
			*out++ = (char)((text[1] - '0') << 6 | (text[2] - '0') << 3 |
					(text[3] - '0'));
			text += 3;
		} else {
			*out++ = *text;
		}
	}
	*out = '\0';
}

/* Btrfs gives its mounts numbers of its own, so look at the device that it names. */
static bool has_source(char *last_fields, uint32_t number)
{
	char *source = strstr(last_fields, "- btrfs /dev/");
	struct stat status;

	if (!source)
		return false;
	source = strchr(source, '/');
	return stat(strsep(&source, " "), &status) == 0 &&
	       DEVICE_NUMBER(major(status.st_rdev), minor(status.st_rdev)) == number;
}

/* The first place where the whole filesystem is mounted, or else a part of it. */
static char *find_mount(uint32_t number)
{
	char *found = NULL;

	FOR_EACH_LINE(mounts, "/proc/self/mountinfo") {
		char *fields[5] = { 0 }; /* id, parent, device, root, mount point */
		char *rest = mounts.line;

		for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
			fields[i] = strsep(&rest, " ");
		if (!rest || (parse_number(fields[2]) != number && !has_source(rest, number)))
			continue;

		bool whole = strcmp(fields[3], "/") == 0;

		if (whole || !found) {
			free(found);
			unescape(found = xstrdup(fields[4]));
		}
		if (whole)
			break;
	}
	return found ?: xstrdup("");
}

typedef ARRAY(uint32_t) device_numbers;

/* Returns their names, and adds their numbers to @related. */
static char *list_lower_devices(const char *directory, device_numbers *related)
{
	AUTO_FREE char *path = xasprintf("%s/slaves", directory);
	AUTO_CLOSEDIR DIR *entries = opendir(path);
	char *names = xstrdup("");

	for (const struct dirent *entry; entries && (entry = readdir(entries));) {
		if (entry->d_name[0] == '.' || strlen(names) > EVENT_TEXT_MAX - NAME_MAX - 1)
			continue;

		AUTO_FREE char *earlier = names;

		names = xasprintf("%s%s%s", earlier, *earlier ? "," : "", entry->d_name);
		ARRAY_PUSH(related, read_number(path, entry->d_name));
	}
	return names;
}

static void send_device(struct capture *capture, uint32_t number, device_numbers *related)
{
	AUTO_FREE char *link =
		xasprintf("/sys/dev/block/%u:%u", DEVICE_MAJOR(number), DEVICE_MINOR(number));
	AUTO_FREE char *directory = realpath(link, NULL);
	AUTO_FREE char *mount = find_mount(number);
	AUTO_FREE char *lower = list_lower_devices(link, related);
	char alias[PATH_MAX];
	char line[32];
	bool is_partition = host_read_line(line, sizeof(line), "%s/partition", link);
	uint32_t disk = is_partition ? read_number(link, "..") : number;

	if (!host_read_line(alias, sizeof(alias), "%s/dm/name", link))
		host_read_line(alias, sizeof(alias), "%s/loop/backing_file", link);
	host_read_line(line, sizeof(line), "%s/%squeue/read_ahead_kb", link,
		       is_partition ? "../" : "");
	ARRAY_PUSH(related, disk);
	capture_emit(capture, &(struct event){
				      .type = EVENT_DEVICE,
				      .device = { number, disk ?: number,
						  strrchr(directory ?: link, '/') + 1, alias, mount,
						  lower, strtoul(line, NULL, 10) },
			      });
}

/* Loop and device-mapper numbers are soon reused. */
static bool needs_introduction(struct device *device, uint32_t number, uint64_t now_ns)
{
	if (now_ns < device->trusted_until_ns)
		return false;

	uint64_t sequence = read_sequence(number);
	bool is_new = !device->introduced || (sequence && sequence != device->sequence);

	device->introduced = true;
	device->trusted_until_ns = now_ns + TRUST_NS;
	device->sequence = sequence;
	return is_new;
}

void devices_introduce(struct capture *capture, uint32_t number)
{
	device_numbers related = { 0 };

	if (capture->now_ns < device_of(capture->devices, number)->trusted_until_ns)
		return;
	ARRAY_PUSH(&related, number);
	for (size_t i = 0; i < related.count; i++) {
		uint32_t next = related.items[i];

		if (next &&
		    needs_introduction(device_of(capture->devices, next), next, capture->now_ns))
			send_device(capture, next, &related);
	}
	ARRAY_FREE(&related);
}

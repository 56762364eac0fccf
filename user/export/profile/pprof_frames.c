#include "export/profile/pprof_frames.h"

#include "base/cleanup.h"
#include "base/row.h"
#include "text/plain.h"

/* Field numbers of profile.proto. */
enum {
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING_TABLE = 6,

	MAPPING_ID = 1,
	MAPPING_MEMORY_START = 2,
	MAPPING_MEMORY_LIMIT = 3,
	MAPPING_FILENAME = 5,
	MAPPING_BUILD_ID = 6,
	MAPPING_HAS_FUNCTIONS = 7,

	LOCATION_ID = 1,
	LOCATION_MAPPING_ID = 2,
	LOCATION_ADDRESS = 3,
	LOCATION_LINE = 4,
	LINE_FUNCTION_ID = 1,
	LINE_LINE = 2,

	FUNCTION_ID = 1,
	FUNCTION_NAME = 2,
	FUNCTION_FILENAME = 4,
};

/* Frames keep only offsets in their modules, so each module gets a made-up place of this size. */
#define MODULE_SPAN (UINT64_C(1) << 48)
#define OFFSET_MARK "+0x"

struct frame_parts {
	char *function, *module; /* the module may be NULL */
	uint64_t address;
	const char *file;
	uint64_t line;
};

uint64_t pprof_string(struct pprof_frames *frames, const char *text)
{
	AUTO_FREE char *plain = plain_text(text, "", "");

	return numbering_add(&frames->strings, plain);
}

/* A module keeps the path and the build id that it is first given. */
static uint64_t mapping_of(struct pprof_frames *frames, const char *module, const char *path,
			   const char *build_id)
{
	size_t known = frames->modules.texts.count;
	uint64_t id = numbering_add(&frames->modules, module) + 1;
	struct protobuf mapping = { 0 };

	if (id <= known)
		return id;
	protobuf_add_number(&mapping, MAPPING_ID, id);
	protobuf_add_number(&mapping, MAPPING_MEMORY_START, (id - 1) * MODULE_SPAN);
	protobuf_add_number(&mapping, MAPPING_MEMORY_LIMIT, id * MODULE_SPAN);
	protobuf_add_number(&mapping, MAPPING_FILENAME, pprof_string(frames, path));
	protobuf_add_number(&mapping, MAPPING_BUILD_ID, pprof_string(frames, build_id));
	protobuf_add_number(&mapping, MAPPING_HAS_FUNCTIONS, true);
	protobuf_add_message(frames->profile, PROFILE_MAPPING, &mapping);
	return id;
}

/* A frame has only its module's name, so it gets no build id if different files bear that. */
static void add_module(struct pprof_frames *frames, struct row row)
{
	const char *name = row_text(row, "name");

	if (row_number(row, "ambiguous"))
		mapping_of(frames, name, name, "");
	else
		mapping_of(frames, name, row_text(row, "path"), row_text(row, "build_id"));
}

void pprof_frames_begin(struct pprof_frames *frames, struct protobuf *profile,
			const struct table *modules)
{
	*frames = (struct pprof_frames){ .profile = profile };
	pprof_string(frames, "");
	/* pprof takes the first mapping for the main program. */
	TABLE_FOR_EACH_ROW(row, modules)
		if (!strstr(row_text(row, "name"), ".so") && *row_text(row, "name") != '[')
			add_module(frames, row);
	TABLE_FOR_EACH_ROW(row, modules)
		add_module(frames, row);
}

void pprof_frames_end(struct pprof_frames *frames)
{
	ARRAY_FOR_EACH(text, &frames->strings.texts)
		protobuf_add_text(frames->profile, PROFILE_STRING_TABLE, *text);
	numbering_clear(&frames->strings);
	numbering_clear(&frames->frames);
	numbering_clear(&frames->modules);
}

/*
 * Where the module starts in "function (module", or NULL. Either may hold " (" itself, so a known
 * module is better than the shortest.
 */
static const char *find_module(const struct pprof_frames *frames, const char *unclosed)
{
	const char *last = NULL;

	for (const char *at = unclosed; (at = strstr(at, " ("));) {
		last = at += strlen(" (");
		if (numbering_find(&frames->modules, last) != NO_NUMBER)
			break;
	}
	return last;
}

static struct frame_parts split_frame(const struct pprof_frames *frames, const char *frame)
{
	struct frame_parts parts = { .function = xstrdup(frame) };
	size_t length = strlen(frame);
	const char *plus = strrchr(frame, '+');

	if (length && frame[length - 1] == ')') {
		AUTO_FREE char *unclosed = xasprintf("%.*s", (int)length - 1, frame);
		const char *module = find_module(frames, unclosed);

		if (module) {
			parts.module = xstrdup(module);
			parts.function[module - unclosed - strlen(" (")] = '\0';
		}
	} else if (plus && strncmp(plus, OFFSET_MARK, strlen(OFFSET_MARK)) == 0) {
		parts.module = xasprintf("%.*s", (int)(plus - frame), frame);
		parts.address = strtoull(plus + 1, NULL, 16);
	}
	return parts;
}

/* Each location has a function of its own. Without a system name, pprof leaves its name alone. */
static void add_location(struct pprof_frames *frames, uint64_t id, const struct frame_parts *parts)
{
	struct protobuf function = { 0 }, line = { 0 }, location = { 0 };

	protobuf_add_number(&function, FUNCTION_ID, id);
	protobuf_add_number(&function, FUNCTION_NAME, pprof_string(frames, parts->function));
	protobuf_add_number(&function, FUNCTION_FILENAME, pprof_string(frames, parts->file));
	protobuf_add_message(frames->profile, PROFILE_FUNCTION, &function);

	protobuf_add_number(&line, LINE_FUNCTION_ID, id);
	protobuf_add_number(&line, LINE_LINE, parts->line);
	protobuf_add_number(&location, LOCATION_ID, id);
	if (parts->module) {
		uint64_t mapping = mapping_of(frames, parts->module, parts->module, "");

		protobuf_add_number(&location, LOCATION_MAPPING_ID, mapping);
		protobuf_add_number(&location, LOCATION_ADDRESS,
				    (mapping - 1) * MODULE_SPAN + parts->address % MODULE_SPAN);
	}
	protobuf_add_message(&location, LOCATION_LINE, &line);
	protobuf_add_message(frames->profile, PROFILE_LOCATION, &location);
}

uint64_t pprof_location(struct pprof_frames *frames, const char *frame, const char *file,
			const char *line)
{
	AUTO_FREE char *whole = xasprintf("%s %zu %s%s", line, strlen(file), file, frame);
	size_t known = frames->frames.texts.count;
	uint64_t id = numbering_add(&frames->frames, whole) + 1;

	if (id > known) {
		struct frame_parts parts = split_frame(frames, frame);

		parts.file = file;
		parts.line = strtoull(line, NULL, 10);
		add_location(frames, id, &parts);
		free(parts.function);
		free(parts.module);
	}
	return id;
}

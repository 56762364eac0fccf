#include "symbols/python/python.h"

#include <string.h>
#include <unistr.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "symbols/python/census.h"
#include "symbols/python/layout.h"
#include "symbols/python/lines.h"

/* The probes remember 16,384 code objects, so what is older than this many has been forgotten. */
#define CODES_PER_GENERATION 32768
#define LOOP_FUNCTION "_PyEval_EvalFrameDefault"
#define UNKNOWN_ANCHOR 1

struct python {
	struct census_request census;
	unsigned minor;
	char *module;
	struct id_map codes, older_codes;              /* of struct python_code, by key */
	const struct python_frame *first, *next, *end; /* of this sample */
	bool is_cut;
};

static void *recognise(const struct candidate *candidate)
{
	unsigned minor = python_version_in(candidate->elf, candidate->name);
	struct python_layout layout;

	if (!minor || !candidate_is_supported(candidate, "Python"))
		return NULL;

	const char *fault = python_layout_of(candidate->elf, minor, &layout);

	if (fault)
		return candidate_refuse(candidate, "Python 3.%u%s shows native frames only: %s.",
					minor, minor < 9 ? " or older" : "", fault);

	struct python *python = NEW(struct python);

	python->minor = minor;
	python->census = (struct census_request){ candidate->pid, 0, minor, candidate->listener };
	python->module = xstrdup(candidate->name);
	candidate_capture(candidate, (struct capture_recipe){ .python = layout });
	return python;
}

static void release(void *state)
{
	struct python *python = state;

	id_map_clear(&python->codes, free);
	id_map_clear(&python->older_codes, free);
	free(python->module);
	free(python);
}

static void keep_code(struct python *python, struct python_code *code)
{
	if (python->codes.count >= CODES_PER_GENERATION) {
		id_map_clear(&python->older_codes, free);
		python->older_codes = python->codes;
		python->codes = (struct id_map){ 0 };
	}
	free(id_map_put(&python->codes, code->key, code));
}

static void hear(void *state, const void *extra, size_t size)
{
	const struct python_code *code = extra;

	if (size >= sizeof(*code) && code->kind == EXTRA_PYTHON_CODE &&
	    code->lines_size <= size - sizeof(*code))
		keep_code(state, memcpy(xcalloc(1, sizeof(*code) + code->lines_size), code,
					offsetof(struct python_code, lines) + code->lines_size));
}

static void begin(void *state, const struct stack_image *sample)
{
	struct python *python = state;
	const struct python_frames *copy = image_extra(sample, EXTRA_PYTHON_FRAMES, sizeof(*copy));

	python->first = python->next = copy ? copy->frames : NULL;
	python->end = copy ? copy->frames + MIN(copy->count, PYTHON_MAX_FRAMES) : NULL;
	python->is_cut = copy && copy->count >= PYTHON_MAX_FRAMES;
}

/* Python stores every character of a text in as many bytes as its largest needs. */
static char *decode(const struct python_text *text)
{
	struct cursor cursor = cursor_over(text->bytes, MIN(text->size, sizeof(text->bytes)));
	uint8_t *result = xcalloc(2 * sizeof(text->bytes) + 1, 1);
	size_t length = 0;

	while (cursor_left(&cursor)) {
		ucs4_t character =
			cursor_little_endian(&cursor, MIN(MAX(text->character_bytes, 1), 4));
		int added = u8_uctomb(result + length, character,
				      (int)(2 * sizeof(text->bytes) - length));

		length += MAX(added, 0);
	}
	return (char *)result;
}

static const struct site *site_of(struct python *python, struct sites *sites,
				  const struct python_frame *frame)
{
	uint64_t key = hash_combine(frame->code_key, (uint32_t)frame->instruction);
	const struct site *site = sites_find(sites, key);

	if (site)
		return site;

	const struct python_code *code =
		id_map_get(&python->codes, frame->code_key)
			?: id_map_get(&python->older_codes, frame->code_key);

	if (!code)
		return NULL;

	struct code_description description = { 0 };
	AUTO_FREE char *name = decode(&code->name);
	AUTO_FREE char *file = decode(&code->file);
	uint32_t line = python_line_at(python->minor, cursor_over(code->lines, code->lines_size),
				       code->first_line, frame->instruction);

	code_add_script_frame(&description, name,
			      (struct frame_place){ file, line, LANGUAGE_PYTHON });
	return sites_add(sites, key, description);
}

static void add_frames_until(struct python *python, struct step *step,
			     const struct python_frame *end)
{
	for (; python->next != end; python->next++) {
		const struct site *site =
			python->next->code_key ? site_of(python, step->sites, python->next) : NULL;

		if (site)
			trail_add(step->trail, site);
		python->is_cut |= !site && !python->next->anchor;
	}
}

/* The frame that the next run of the interpreter's loop began with, or NULL. */
static const struct python_frame *next_entry(const struct python *python)
{
	for (const struct python_frame *frame = python->next; frame != python->end; frame++)
		if (frame->anchor)
			return frame;
	return NULL;
}

/* Between two frames of Python, the interpreter's own tell nothing, and are many. */
static void name(void *state, struct step *step)
{
	struct python *python = state;
	uint64_t sp = step->unwinder->registers[ARCH_STACK_POINTER];
	const struct python_frame *entry = next_entry(python);
	const char *frame = step->shown ? code_outer_frame(&step->shown->code) : "";

	if (entry && entry->anchor == UNKNOWN_ANCHOR) {
		if (strncmp(frame, LOOP_FUNCTION, strlen(LOOP_FUNCTION)) == 0)
			add_frames_until(python, step, entry + 1);
	} else {
		for (; entry && entry->anchor < sp; entry = next_entry(python))
			add_frames_until(python, step, entry + 1);
	}
	if (python->next != python->first &&
	    strncmp(basename(step->vma->name), python->module, strlen(python->module)) == 0)
		step->shown = NULL;
}

static bool finish(void *state, struct step *step)
{
	struct python *python = state;

	add_frames_until(python, step, python->end);
	return !python->is_cut;
}

static void count_objects(void *state)
{
	struct python *python = state;

	python->census.number++;
	python_census(&python->census);
}

const struct runtime python_runtime = { .recognise = recognise,
					.release = release,
					.hear = hear,
					.begin = begin,
					.name = name,
					.finish = finish,
					.count_objects = count_objects };

#include "symbols/frames/code.h"

#include <string.h>

#include "base/alloc.h"
#include "symbols/elf/demangle.h"

/* NOLINTNEXTLINE(readability-non-const-parameter): the frame owns it, and frees it */
void code_add_frame(struct code_description *code, char *text, struct frame_place place)
{
	place.file = xstrdup(place.file + saturating_subtract(strlen(place.file), PLACE_FILE_MAX));
	ARRAY_PUSH(&code->frames, (struct code_frame){ text, place });
}

void code_add_script_frame(struct code_description *code, const char *function,
			   struct frame_place place)
{
	const char *file = *basename(place.file) ? basename(place.file) : "built-in";

	code_add_frame(
		code,
		xasprintf("%.*s (%.*s)", FUNCTION_NAME_MAX, function, FUNCTION_NAME_MAX, file),
		place);
}

struct code_description code_copy_frames(const struct code_description *code, const char *remark)
{
	struct code_description copy = { 0 };

	ARRAY_FOR_EACH(frame, &code->frames) {
		int length = (int)strlen(frame->text);
		bool is_named = length && frame->text[length - 1] == ')';

		code_add_frame(&copy,
			       is_named ? xasprintf("%.*s%s)", length - 1, frame->text, remark)
					: xstrdup(frame->text),
			       frame->place);
	}
	return copy;
}

void code_clear(struct code_description *code)
{
	ARRAY_FOR_EACH(frame, &code->frames) {
		free(frame->text);
		free((char *)frame->place.file);
	}
	ARRAY_FREE(&code->frames);
	free(code->rule);
	*code = (struct code_description){ 0 };
}

/* What is known about one instruction: the frames that it stands for, and the way to its caller. */
#pragma once

#include "base/array.h"
#include "event/trace.h"
#include "symbols/unwind/frame_rule.h"

/* Deeper inlining than this keeps its outermost frames. */
#define CODE_MAX_FRAMES 32

struct code_frame {
	char *text; /* as in a stack_event */
	struct frame_place place;
};

/* A zeroed one is empty. */
struct code_description {
	ARRAY(struct code_frame) frames; /* innermost first; all but the last were inlined */
	struct frame_rule *rule;         /* NULL where none is known */
	bool lacks_tables;               /* its file has next to no unwind tables */
};

/* Takes @text over, and copies the file's name. */
void code_add_frame(struct code_description *code, char *text, struct frame_place place);
/* For a function of a script, whose frame names its file in place of a module. */
void code_add_script_frame(struct code_description *code, const char *function,
			   struct frame_place place);
/* Without the rule. A @remark goes after the module of each frame that has a name. */
struct code_description code_copy_frames(const struct code_description *code, const char *remark);
void code_clear(struct code_description *code);

/* The text of the frame that is on the stack; "" if there is none. */
static inline const char *code_outer_frame(const struct code_description *code)
{
	return code->frames.count ? code->frames.items[code->frames.count - 1].text : "";
}

#define NO_PLACE ((struct frame_place){ "", 0, LANGUAGE_NATIVE })

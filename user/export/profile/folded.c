/* Folded stacks, as flamegraph.pl and speedscope read them: "outer;inner weight" on each line. */
#include <inttypes.h>
#include <string.h>

#include "base/cleanup.h"
#include "export/profile/profile.h"
#include "text/plain.h"

struct folded_state {
	int status;
	struct error error;
};

/* flamegraph.pl would take a number at the end of the stack for a first weight of two. */
static bool ends_like_weight(const char *frame)
{
	const char *space = strrchr(frame, ' ');

	return space && !space[1 + strspn(space + 1, "0123456789.")];
}

static void print_sample(FILE *out, const struct sample *sample, uint64_t value)
{
	for (uint32_t i = sample->depth; i--;) {
		const char *frame = sample->frames[i];
		AUTO_FREE char *plain = plain_text(frame, ends_like_weight(frame) ? "; " : ";", "");

		fputs(*plain ? plain : "[unnamed]", out);
		putc(i ? ';' : ' ', out);
	}
	fprintf(out, "%" PRIu64 "\n", value);
}

static void print_folded(void *memory, const struct print_options *options,
			 const struct report *report, const struct occasion *occasion)
{
	struct folded_state *state = memory;
	struct profile profile;

	if (!occasion->final || occasion->batch)
		return;
	state->status = profile_gather(&profile, report, options, false, &state->error);
	ARRAY_FOR_EACH(sample, &profile.samples)
		if (!state->status && sample->values[profile.chosen])
			print_sample(options->out, sample, sample->values[profile.chosen]);
	profile_clear(&profile);
}

static int finish_folded(void *memory, const struct print_options *options, struct error *error)
{
	const struct folded_state *state = memory;

	(void)options;
	*error = state->error;
	return state->status;
}

const struct format folded_format = {
	.name = "folded",
	.content = CONTENT_STACKS,
	.state_size = sizeof(struct folded_state),
	.default_views = (const char *const[]){ "growth", "calls", "heap", NULL },
	.omits_health = true,
	.print = print_folded,
	.finish = finish_folded,
};

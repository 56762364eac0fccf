/* A gzipped profile.proto message, as pprof reads it, with a sample type for each weight. */
#define ZLIB_CONST
#include <zlib.h>

#include "base/row.h"
#include "export/profile/pprof_frames.h"
#include "export/profile/profile.h"
#include "view/common/tables.h"

/* Field numbers of profile.proto. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_TIME_NANOS = 9,
	PROFILE_DURATION_NANOS = 10,
	PROFILE_COMMENT = 13,
	PROFILE_DEFAULT_SAMPLE_TYPE = 14,

	VALUE_TYPE_TYPE = 1,
	VALUE_TYPE_UNIT = 2,

	SAMPLE_LOCATION_ID = 1,
	SAMPLE_VALUE = 2,
};

#define GZIP_WINDOW_BITS (MAX_WBITS + 16)
#define GZIP_MEMORY_LEVEL 8

struct pprof_state {
	uint64_t realtime_ns;
	struct protobuf message;
	int status;
	struct error error;
};

static void add_sample_types(struct pprof_frames *frames, const struct profile *profile)
{
	for (size_t i = 0; weights[i].name; i++) {
		struct protobuf type = { 0 };

		if (!profile_knows(profile, i))
			continue;
		protobuf_add_number(&type, VALUE_TYPE_TYPE, pprof_string(frames, weights[i].name));
		protobuf_add_number(&type, VALUE_TYPE_UNIT, pprof_string(frames, weights[i].unit));
		protobuf_add_message(frames->profile, PROFILE_SAMPLE_TYPE, &type);
	}
	protobuf_add_number(frames->profile, PROFILE_DEFAULT_SAMPLE_TYPE,
			    pprof_string(frames, weights[profile->chosen].name));
}

static void add_sample(struct pprof_frames *frames, const struct profile *profile,
		       const struct sample *sample)
{
	struct protobuf locations = { 0 }, values = { 0 }, message = { 0 };

	for (uint32_t i = 0; i < sample->depth; i++)
		protobuf_add_varint(&locations,
				    pprof_location(frames, sample->frames[i],
						   i < sample->placed ? sample->files[i] : "",
						   i < sample->placed ? sample->lines[i] : ""));
	for (size_t i = 0; weights[i].name; i++)
		if (profile_knows(profile, i))
			protobuf_add_varint(&values, MIN(sample->values[i], INT64_MAX));
	protobuf_add_message(&message, SAMPLE_LOCATION_ID, &locations);
	protobuf_add_message(&message, SAMPLE_VALUE, &values);
	protobuf_add_message(frames->profile, PROFILE_SAMPLE, &message);
}

/* The health notes become comments, so that a loss travels with the profile. */
static void add_coverage(struct pprof_frames *frames, const struct table *health,
			 uint64_t realtime_ns, uint64_t end_ns)
{
	uint64_t from_ns = 0;

	TABLE_FOR_EACH_ROW(row, health) {
		from_ns = MIN(row_number(row, "counted_from_ns"), end_ns);
		ARRAY_FOR_EACH(note, &health->notes)
			protobuf_add_number(frames->profile, PROFILE_COMMENT,
					    pprof_string(frames, *note));
	}
	if (realtime_ns)
		protobuf_add_number(frames->profile, PROFILE_TIME_NANOS, realtime_ns + from_ns);
	protobuf_add_number(frames->profile, PROFILE_DURATION_NANOS, end_ns - from_ns);
}

static void print_pprof(void *memory, const struct print_options *options,
			const struct report *report, const struct occasion *occasion)
{
	struct pprof_state *state = memory;
	struct pprof_frames frames;
	struct profile profile;

	TABLE_FOR_EACH_ROW(row, report_table(report, &meta_table))
		state->realtime_ns = row_number(row, "realtime_ns");
	if (!occasion->final || occasion->batch)
		return;
	state->status = profile_gather(&profile, report, options, true, &state->error);
	if (state->status == 0) {
		pprof_frames_begin(&frames, &state->message, report_table(report, &modules_table));
		add_sample_types(&frames, &profile);
		ARRAY_FOR_EACH(sample, &profile.samples)
			add_sample(&frames, &profile, sample);
		add_coverage(&frames, report_table(report, &health_table), state->realtime_ns,
			     occasion->time_ns);
		pprof_frames_end(&frames);
	}
	profile_clear(&profile);
}

static int write_gzipped(FILE *out, const struct protobuf *message, struct error *error)
{
	z_stream stream = { .next_in = message->bytes.items, .avail_in = message->bytes.count };
	uint8_t chunk[BUFSIZ];
	int result = Z_OK;

	if (message->bytes.count > INT32_MAX)
		return error_set(error, "the profile is too large for pprof; cut it with --top");
	if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
			 GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		return error_set(error, "cannot compress the profile: out of memory");
	while (result == Z_OK) {
		stream.next_out = chunk;
		stream.avail_out = sizeof(chunk);
		result = deflate(&stream, Z_FINISH);
		fwrite(chunk, 1, sizeof(chunk) - stream.avail_out, out);
	}
	deflateEnd(&stream);
	return 0;
}

static int finish_pprof(void *memory, const struct print_options *options, struct error *error)
{
	const struct pprof_state *state = memory;

	*error = state->error;
	return state->status ?: write_gzipped(options->out, &state->message, error);
}

static void clear_pprof(void *memory)
{
	ARRAY_FREE(&((struct pprof_state *)memory)->message.bytes);
}

const struct format pprof_format = {
	.name = "pprof",
	.content = CONTENT_STACKS,
	.holds_all_weights = true,
	.state_size = sizeof(struct pprof_state),
	.default_views = (const char *const[]){ "growth", "peak", "churn", "limits", "calls",
						"heap", "modules", NULL },
	.binary = true,
	.omits_health = true,
	.print = print_pprof,
	.finish = finish_pprof,
	.clear = clear_pprof,
};

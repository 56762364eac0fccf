/* memgraph JSON, from its text to the rows of the tree. */
#include "unit.h"

#include "base/cleanup.h"
#include "import/snapshot/memgraph.h"
#include "log/recording.h"
#include "text/json_document.h"
#include "view/snapshot/snapshot_rig.h"

/* In these texts ' stands for ". */
#define MACHINE                                                                                    \
	"[{'id': 'kernel/physmem', 'type': 'kernel', 'parent': '', 'size_bytes': 100000},\n"       \
	" {'id': 'kernel/vmo', 'type': 'kernel', 'parent': 'kernel/physmem', 'size_bytes': "       \
	"9000},\n"                                                                                 \
	" {'id': 'j/1', 'type': 'j', 'parent': 'kernel/vmo', 'name': 'root'},\n"

static const char example[] = MACHINE
	" {'id': 'p/2', 'type': 'p', 'parent': 'j/1', 'name': 'caf\xc3\xa9', 'vmos': [\n"
	"   {'koid': 1, 'name': 'both', 'committed_scaled_bytes': 1001, 'share_count': 1},\n"
	"   {'koid': 1, 'name': 'both', 'committed_scaled_bytes': 1001, 'share_count': 1},\n"
	"   {'koid': 2, 'name': 'wide', 'committed_scaled_bytes': 1000, 'share_count': 4},\n"
	"   {'koid': 3, 'name': 'held', 'committed_scaled_bytes': 900, 'share_count': 1},\n"
	"   {'koid': 4, 'name': 'far', 'committed_scaled_bytes': 900, 'share_count': 2,\n"
	"    'num_mappings': 2},\n"
	"   {'koid': 5, 'name': 'restricted_state_vmo:7', 'committed_scaled_bytes': 10},\n"
	"   {'koid': 6, 'name': 'restricted_state_vmo:8', 'committed_scaled_bytes': 20}],\n"
	"  'vmo_refs': [{'vmo_koid': 1, 'via': ['HANDLE']}, {'vmo_koid': 1, 'via': ['MAPPING']},\n"
	"   {'vmo_koid': 2, 'via': ['MAPPING']}, {'vmo_koid': 3, 'via': ['HANDLE']},\n"
	"   {'vmo_koid': 4, 'via': ['IOB_HANDLE']}, {'vmo_koid': 5, 'via': ['MAPPING']},\n"
	"   {'vmo_koid': 6, 'via': ['MAPPING']}]},\n"
	" {'id': 'p/3', 'type': 'p', 'parent': 'j/4', 'name': 'second', 'vmos': [\n"
	"   {'koid': 1, 'name': 'both', 'committed_scaled_bytes': 1001, 'share_count': 1},\n"
	"   {'koid': 2, 'name': 'wide', 'committed_scaled_bytes': 1000, 'share_count': 4},\n"
	"   {'koid': 3, 'name': 'held', 'committed_scaled_bytes': 900, 'share_count': 1}],\n"
	"  'vmo_refs': [{'vmo_koid': 1, 'via': ['MAPPING']}, {'vmo_koid': 2, 'via': ['HANDLE']},\n"
	"   {'vmo_koid': 3, 'via': ['IOB_HANDLE']}]},\n"
	" {'id': 'j/4', 'type': 'j', 'parent': 'j/1', 'name': 'inner'},\n"
	" {'id': 't/5', 'type': 't', 'parent': 'p/99'}, {'type': '__META'},\n"
	" {'id': 'p/6', 'type': 'p', 'parent': 'j/1', 'private_bytes': 70, 'pss_bytes': 100}]\n";

static char *with_quotes(const char *text)
{
	char *json = xstrdup(text);

	for (char *quote = json; (quote = strchr(quote, '\''));)
		*quote = '"';
	return json;
}

/* Closes the input. On success the rig holds the tables; either way the caller clears it. */
static int read_input(struct snapshot_rig *rig, struct input *input, struct error *error)
{
	int status = memgraph_recognise(input) ? 0 : error_set(error, "not recognised");

	snapshot_rig_init(rig);
	if (!status)
		status = memgraph_read(input, &(struct event_sink){ snapshot_rig_accept, rig },
				       &(struct remarks){ 0 }, error);
	input_close(input);
	if (!status)
		snapshot_rig_render(rig);
	else
		assert_int_equal(rig->rules.page_size, 0);
	return status;
}

static int read_bytes(struct snapshot_rig *rig, const void *bytes, size_t size, struct error *error)
{
	struct input input;

	input_from_memory(&input, bytes, size);
	return read_input(rig, &input, error);
}

struct expected_node {
	const char *id;
	uint64_t bytes;
};

static void assert_nodes(const struct snapshot_rig *rig, const struct expected_node *nodes)
{
	for (; nodes->id; nodes++)
		if (node_bytes(rig, nodes->id) != nodes->bytes)
			fail_msg("%s has %lu bytes", nodes->id, node_bytes(rig, nodes->id));
}

static void assert_reads_as_example(const void *bytes, size_t size)
{
	static const struct expected_node expected[] = {
		{ "p/2/both", 500 },
		{ "p/2/wide", 250 },
		{ "p/2/held", 450 },
		{ "p/2/far", 300 },
		{ "p/2/restricted_state_vmo", 30 },
		{ "p/3/wide", 0 },
		{ "j/4", 950 },
		{ "p/6/private", 70 },
		{ "p/6/proportional shared", 30 },
		{ "j/1", 2580 },
		{ "kernel/vmo/unknown", 6420 },
		{ "kernel/physmem", 100000 },
		{ 0 },
	};
	struct snapshot_rig rig;
	struct error error;

	if (read_bytes(&rig, bytes, size, &error))
		fail_msg("%s", error.message);
	assert_nodes(&rig, expected);

	const struct table *tree = snapshot_rig_table(&rig, "tree");

	assert_int_not_equal(row_of_pid(tree, "name", "caf\xc3\xa9", 2), SIZE_MAX);
	assert_int_not_equal(row_of_pid(tree, "name", "restricted_state_vmo[2]", 2), SIZE_MAX);
	snapshot_rig_deinit(&rig);
}

static void each_rule_of_charging_holds_however_the_file_was_saved(void **state)
{
	static const char *const wrappings[][2] = { { "", "" },
						    { "\xef\xbb\xbf", "\x1a" },
						    { "$ memgraph -v\r\n```json\n\xc2\xa0 ",
						      "```\n$ " } };
	AUTO_FREE char *json = with_quotes(example);
	AUTO_FREE uint16_t *wide = xcalloc(sizeof(example), sizeof(*wide));
	size_t units = 0;

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(wrappings); i++) {
		AUTO_FREE char *text = xasprintf("%s%s%s", wrappings[i][0], json, wrappings[i][1]);

		assert_reads_as_example(text, strlen(text));
	}
	wide[units++] = 0xfeff;
	for (const char *at = json; *at; at++)
		wide[units++] = *at == '\xc3' ? (at++, 0xe9) : *at;
	assert_reads_as_example(wide, units * sizeof(*wide));
	for (size_t i = 0; i < units; i++)
		wide[i] = __builtin_bswap16(wide[i]);
	assert_reads_as_example(wide, units * sizeof(*wide));
}

static void assert_refused(const char *text, const char *phrase)
{
	AUTO_FREE char *json = with_quotes(text);
	struct snapshot_rig rig;
	struct error error = { "" };

	assert_int_equal(read_bytes(&rig, json, strlen(json), &error), -1);
	if (!strstr(error.message, phrase))
		fail_msg("expected \"%s\" in \"%s\"", phrase, error.message);
	snapshot_rig_deinit(&rig);
}

static void what_is_no_tree_is_refused_by_name(void **state)
{
	(void)state;
	assert_refused(MACHINE "{'id': 'j/2', 'type': 'j', 'parent': 'j/3'},"
			       "{'id': 'j/3', 'type': 'j', 'parent': 'j/3'}]",
		       "cycle, through 'j/3'");
	assert_refused("[{'id': 'a', 'type': 'j', 'parent': 'b'},"
		       "{'id': 'b', 'type': 'j', 'parent': 'a'}]",
		       "cycle");
	assert_refused(MACHINE "{'id': 'p/2', 'type': 'p', 'parent': 'j/9'}]",
		       "'p/2' has a missing parent, 'j/9'");
	assert_refused(MACHINE "{'id': 'j/2', 'type': 'j'}]",
		       "two roots, 'j/2' and 'kernel/physmem'");
	assert_refused(MACHINE "{'id': 'j/1', 'type': 'j', 'parent': 'j/1'}]", "have the id 'j/1'");
	assert_refused("[]", "no memgraph record");
}

static void malformed_json_is_refused_by_line(void **state)
{
	AUTO_FREE char *vast = xasprintf("[{'id': '%*s'}]", (int)JSON_MAX_RECORD_BYTES, "");

	(void)state;
	assert_refused(MACHINE "{'id' 1}]", "line 4: malformed JSON");
	assert_refused(MACHINE "{'id': 'p/2', 'ty", "line 4: the JSON is cut off");
	assert_refused(MACHINE "7]", "line 4: expected a record");
	assert_refused(MACHINE "{}] [{}]", "more JSON follows");
	assert_refused(MACHINE "{'id': 'k', 'type': 'kernel', 'size_bytes': -1}]",
		       "line 4: in record 'k', \"size_bytes\" must be a number");
	assert_refused(MACHINE "{'id': 'k', 'type': 'kernel'}]", "\"size_bytes\" must be given");
	assert_refused(MACHINE "{'id': 'k', 'type': 'p', 'vmo_refs': [3]}]",
		       "\"vmo_koid\" must be");
	assert_refused(vast, "larger than the limit of 16M");
	assert_refused("[  12.5] a kernel message", "not recognised");
}

static void a_chain_of_any_depth_is_read(void **state)
{
	const unsigned depth = 20000;
	AUTO_FREE char *text = xcalloc(depth, 64);
	char *end = text + sprintf(text, "[{'id': '0', 'type': 'j'}");
	struct snapshot_rig rig;
	struct error error;

	(void)state;
	for (unsigned i = 1; i < depth; i++)
		end += sprintf(end, ",{'id': '%u', 'type': 'j', 'parent': '%u'}", i, i - 1);
	sprintf(end, ",{'id': 'p', 'type': 'p', 'parent': '%u', 'pss_bytes': 5}]", depth - 1);

	AUTO_FREE char *json = with_quotes(text);

	assert_int_equal(read_bytes(&rig, json, strlen(json), &error), 0);
	assert_int_equal(node_bytes(&rig, "0"), 5);
	snapshot_rig_deinit(&rig);
}

static void a_changed_or_cut_file_is_read_or_refused(void **state)
{
	static const char replacements[] = "\0\"[]{},:-09e.\\ \xff";
	size_t outcomes[2] = { 0 };
	uint64_t seed = 1;

	(void)state;
	for (int round = 0; round < 600; round++) {
		AUTO_FREE char *json = with_quotes(example);
		size_t size = round % 8 ? strlen(json) : random_below(&seed, strlen(json));
		struct snapshot_rig rig;
		struct error error;

		json[random_below(&seed, strlen(json))] =
			replacements[random_below(&seed, sizeof(replacements))];
		outcomes[-read_bytes(&rig, json, size, &error)]++;
		snapshot_rig_deinit(&rig);
	}
	assert_true(outcomes[0] > 50 && outcomes[1] > 50);
}

static void the_public_samples_give_their_known_answers(void **state)
{
	static const struct {
		const char *name;
		struct expected_node nodes[6];
	} samples[] = {
		{ "iob",
		  { { "kernel/physmem", 65536 },
		    { "p/2001", 10240 },
		    { "p/2002", 2048 },
		    { "j/1000", 12288 },
		    { "kernel/vmo/unknown", 20480 } } },
		{ "shared_aspace",
		  { { "p/3000", 4096 },
		    { "p/3001", 4096 },
		    { "p/3002", 4096 },
		    { "j/1000", 12288 } } },
		{ "grouping",
		  { { "p/4000", 16384 },
		    { "p/4000/<unnamed>", 8192 },
		    { "p/4000/restricted_state_vmo", 8192 } } },
		{ "skew",
		  { { "kernel/vmo/unknown", 0 },
		    { "kernel/vmo", 20480 },
		    { "kernel/physmem", 28672 } } },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(samples); i++) {
		char path[PATH_MAX];
		struct snapshot_rig rig;
		struct input input;
		struct error error;

		snprintf(path, sizeof(path), "%s/memgraph_%s.json",
			 getenv("VMBPF_SAMPLES") ?: "../shared/samples", samples[i].name);
		if (input_open(&input, path, false, &error)) {
			print_message("%s; set VMBPF_SAMPLES to the folder that has it\n",
				      error.message);
			skip();
		}
		assert_int_equal(read_input(&rig, &input, &error), 0);
		assert_nodes(&rig, samples[i].nodes);
		snapshot_rig_deinit(&rig);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_rule_of_charging_holds_however_the_file_was_saved),
		cmocka_unit_test(what_is_no_tree_is_refused_by_name),
		cmocka_unit_test(malformed_json_is_refused_by_line),
		cmocka_unit_test(a_chain_of_any_depth_is_read),
		cmocka_unit_test(a_changed_or_cut_file_is_read_or_refused),
		cmocka_unit_test(the_public_samples_give_their_known_answers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

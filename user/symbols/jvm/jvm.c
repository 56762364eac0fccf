#include "symbols/jvm/jvm.h"

#include <string.h>

#include "base/alloc.h"
#include "symbols/frames/target_memory.h"
#include "symbols/jvm/code_cache.h"
#include "symbols/jvm/methods.h"

#define OLDEST_VERSION 17
#define NEWEST_VERSION 25
/* In an interpreted frame. The innermost has its bytecode's address in a register instead. */
#define METHOD_SLOT (-24)
#define BYTECODE_SLOT (-64)
#define BYTECODE_REGISTER 13
#define MAX_BYTECODES 65536
#define LOADERS_SAMPLED 64
#define CLASSES_SAMPLED 4

struct jvm {
	struct candidate library;
	struct jvm_tables tables;
	enum {
		JVM_STARTING,
		JVM_KNOWN,
		JVM_UNKNOWN
	} state;
	struct id_map labelled; /* a hash of each range that the listener has heard of */
};

static void *recognise(const struct candidate *candidate)
{
	if (strcmp(candidate->name, "libjvm.so") != 0 || !candidate_is_supported(candidate, "Java"))
		return NULL;

	struct jvm *jvm = NEW(struct jvm);

	jvm->library = *candidate;
	jvm->library.name = "libjvm.so";
	jvm->library.elf = elf_file_reopen(candidate->elf);
	jvm->state = jvm->library.elf ? JVM_STARTING : JVM_UNKNOWN;
	return jvm;
}

static void release(void *state)
{
	struct jvm *jvm = state;

	elf_file_close((struct elf_file *)jvm->library.elf);
	id_map_clear(&jvm->labelled, NULL);
	free(jvm);
}

/* The library fills its tables in as it starts, which is before it has any generated code. */
static bool is_known(struct jvm *jvm, bool has_started)
{
	if (jvm->state != JVM_STARTING)
		return jvm->state == JVM_KNOWN;
	if (!jvm_tables_read(&jvm->tables, &jvm->library) && !has_started)
		return false;
	jvm->state = jvm->tables.major >= OLDEST_VERSION && jvm->tables.major <= NEWEST_VERSION
			     ? JVM_KNOWN
			     : JVM_UNKNOWN;
	if (jvm->state == JVM_UNKNOWN && target_is_readable(jvm->library.pid))
		candidate_refuse(&jvm->library,
				 "This JVM shows native frames only: vmbpf knows HotSpot %d to %d.",
				 OLDEST_VERSION, NEWEST_VERSION);
	return jvm->state == JVM_KNOWN;
}

struct place {
	const struct jvm_tables *tables;
	uint64_t address; /* of machine code, or of a bytecode */
	bool is_exact;
	uint64_t method;
};

static bool read_generated(void *context, struct code_description *code)
{
	const struct place *place = context;

	return jvm_describe_code(place->tables, place->address, place->is_exact, code);
}

static bool read_interpreted(void *context, struct code_description *code)
{
	const struct place *place = context;
	uint64_t index = place->address - jvm_method_code(place->tables, place->method);

	return jvm_add_method(place->tables, place->method,
			      index < MAX_BYTECODES ? (int64_t)index : -1, code);
}

static void name(void *state, struct step *step)
{
	struct jvm *jvm = state;
	const struct unwinder *unwinder = step->unwinder;
	struct place place = { &jvm->tables, unwinder->ip, unwinder->ip_is_exact, 0 };

	if (!step->is_generated || !is_known(jvm, true))
		return;

	const struct site *site =
		step_site(step, place.address << 1 | place.is_exact, read_generated, &place);

	if (!site)
		return;
	step->rule = site->code.rule;
	if (strcmp(code_outer_frame(&site->code), JVM_INTERPRETER_FRAME) != 0) {
		step->shown = site;
		return;
	}
	place.method = unwinder_slot(unwinder, METHOD_SLOT);
	place.address = place.is_exact ? unwinder_register(unwinder, BYTECODE_REGISTER)
				       : unwinder_slot(unwinder, BYTECODE_SLOT);
	step->shown = step_site(step, hash_combine(hash_u64(place.method), place.address),
				read_interpreted, &place)
			      ?: step->shown;
}

static void send_label(struct jvm *jvm, uint64_t start, uint64_t end, enum region_use use)
{
	if (start && start < end && end <= ADDRESS_LIMIT &&
	    !id_map_put(&jvm->labelled, hash_combine(hash_u64(start), end), jvm))
		listener_send(jvm->library.listener,
			      &(struct event){ .type = EVENT_REGION,
					       .pid = jvm->library.pid,
					       .region = { start, end, use } });
}

static void label_metaspace_at(struct jvm *jvm, const struct vma_finder *finder, uint64_t address)
{
	struct vma_info vma;

	if (finder->find(finder->context, jvm->library.pid, address, &vma) &&
	    !(vma.flags & VMA_FILE) && !*vma.name)
		send_label(jvm, vma.start, vma.end, REGION_METASPACE);
}

/* The tables do not list the metaspace, but the newest classes of each loader show where it is. */
static void label_metaspace(struct jvm *jvm, const struct vma_finder *finder)
{
	const struct jvm_tables *tables = &jvm->tables;
	uint64_t loader = target_word(tables->pid, tables->loaders);

	for (int i = 0; loader && i < LOADERS_SAMPLED; i++) {
		uint64_t class = target_word(tables->pid, loader + tables->loader_classes);

		for (int j = 0; class && j < CLASSES_SAMPLED; j++) {
			label_metaspace_at(jvm, finder, class);
			if (target_int(tables->pid, class + tables->class_layout) >
			    0) /* no array's */
				label_metaspace_at(
					jvm, finder,
					target_word(tables->pid, class + tables->class_pool));
			class = target_word(tables->pid, class + tables->class_next);
		}
		loader = target_word(tables->pid, loader + tables->loader_next);
	}
}

static void label(void *state, const struct vma_finder *finder)
{
	struct jvm *jvm = state;
	const struct jvm_tables *tables = &jvm->tables;

	if (!is_known(jvm, false))
		return;

	uint64_t reserved =
		target_word(tables->pid, tables->java_heap) + tables->java_heap_reserved;
	uint64_t start = target_word(tables->pid, reserved);

	send_label(jvm, start,
		   start + target_word(tables->pid, reserved + sizeof(start)) * sizeof(start),
		   REGION_JAVA_HEAP);
	send_label(jvm, target_word(tables->pid, tables->code_low),
		   target_word(tables->pid, tables->code_high), REGION_CODE_CACHE);
	label_metaspace(jvm, finder);
}

const struct runtime jvm_runtime = {
	.recognise = recognise, .release = release, .name = name, .label = label, .reads_late = true
};

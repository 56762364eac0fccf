/* The input damages a JVM: its tables for debuggers, a class, and its interpreted and compiled
 * code. */
#include <string.h>

#include "harness.h"
#include "symbols/jvm/jvm.h"
#include "symbols/jvm/tables.h"
#include "trial.h"

#define SEGMENT_SHIFT 7
#define SEGMENT (UINT64_C(1) << SEGMENT_SHIFT)
#define ENTRY_BYTES 32
#define PAIR(low, high) ((uint64_t)(high) << 32 | (low))

/* The offsets that the WORDS() below follow. */
static const struct jvm_tables shared_layout = {
	.array_items = 8,
	.heap_map = 16,
	.heap_shift = 24,
	.space_high = 8,
	.blob_frame_words = 8,
	.blob_frame_complete = 12,
	.compiled_method = 16,
	.compiled_points_offset = 24,
	.point_scope = 4,
	.point_size = 8,
	.block_size = 16,
	.body_name = 8,
	.body_code_size = 10,
	.body_flags = 12,
	.body_size = 16,
	.pool_file = 8,
	.pool_size = 16,
	.class_pool = 8,
	.class_layout = 16,
	.class_next = 24,
	.symbol_text = 2,
	.loader_next = 8,
};

struct jvm {
	struct jvm_tables layout;
	bool is_new; /* version 25 rather than 17 */
	uint64_t method, bytecodes, interpreter, compiled;
};

static void put_class(struct jvm *jvm)
{
	uint64_t class = WORDS(BYTES(1, 0, 'A'), 0, 1, 0);
	uint64_t pool = WORDS(class, 2, 0, BYTES(1, 0, 'f'), BYTES(1, 0, 'F'));
	/* Eight bytecodes, and then lines: 5 from the first, and 7 from the third. */
	uint64_t body = WORDS(pool, PAIR(8 << 16 | 1, 1), 0, 0x1205);

	made_up_set(class + 8, pool);
	jvm->method = WORDS(body);
	jvm->bytecodes = body + jvm->layout.body_size;
	jvm->layout.loaders = WORDS(WORDS(class, 0));
}

/* A point, whose scope is the method inlined into itself. */
static void put_compiled(struct jvm *jvm, uint64_t blob)
{
	uint64_t scopes = 0x01010003010400 + (jvm->is_new ? 0x01010101010100 : 0);
	uint64_t records = WORDS(PAIR(SEGMENT, 1), scopes, jvm->method);

	made_up_set(blob, made_up_text("nmethod"));
	made_up_set(blob + 8, 2);
	made_up_set(blob + 16, jvm->method);
	if (jvm->is_new) {
		jvm->layout.compiled_scopes_offset = 28;
		jvm->layout.compiled_immutable = 32;
		jvm->layout.blob_mutable = 40;
		jvm->layout.blob_code_offset = jvm->layout.blob_relocation_size = 48;
		made_up_set(blob + 24, PAIR(0, 8));
		made_up_set(blob + 32, records);
		made_up_set(blob + 40, records + 16);
		return;
	}
	jvm->layout.compiled_points_end = 28;
	jvm->layout.compiled_scopes = 32;
	jvm->layout.compiled_metadata_offset = 40;
	jvm->layout.blob_code = 48;
	made_up_set(blob + 24, PAIR(records - blob, records + 8 - blob));
	made_up_set(blob + 32, records + 8);
	made_up_set(blob + 40, records + 16 - blob);
	made_up_set(blob + 48, blob);
}

static void put_code_cache(struct jvm *jvm)
{
	uint64_t low = made_up_put(NULL, 3 * SEGMENT);
	uint64_t heap = WORDS(low, low + 3 * SEGMENT, BYTES(0, 0, 1), SEGMENT_SHIFT);

	jvm->layout.heaps = WORDS(WORDS(1, WORDS(heap)));
	jvm->layout.code_low = heap;
	jvm->layout.code_high = heap + 8;
	jvm->layout.java_heap = WORDS(heap);
	jvm->interpreter = low + SEGMENT / 2;
	jvm->compiled = low + 2 * SEGMENT;
	made_up_set(low + jvm->layout.block_size, made_up_text("Interpreter"));
	put_compiled(jvm, low + SEGMENT + jvm->layout.block_size);
}

static uint64_t put_first_word(const char *words)
{
	char word[64] = "";

	memcpy(word, words, strcspn(words, " "));
	return made_up_text(word);
}

static void export_word(const char *name, uint64_t word)
{
	made_up_export(name, WORDS(word), sizeof(word));
}

static void put_tables(const struct jvm_tables *layout)
{
#define FIELD_ENTRY(name, fields, classes)                                                         \
	put_first_word(classes), put_first_word(fields), layout->name, 0,
#define SIZE_ENTRY(name, type) made_up_text(type), 0, layout->name, 0,
	const uint64_t fields[] = { JVM_FIELDS(FIELD_ENTRY) 0 };
	const uint64_t sizes[] = { JVM_SIZES(SIZE_ENTRY) 0 };

	export_word("gHotSpotVMStructs", made_up_put(fields, sizeof(fields)));
	export_word("gHotSpotVMStructEntryArrayStride", ENTRY_BYTES);
	export_word("gHotSpotVMStructEntryFieldNameOffset", 8);
	export_word("gHotSpotVMStructEntryOffsetOffset", 16);
	export_word("gHotSpotVMStructEntryIsStaticOffset", 24);
	export_word("gHotSpotVMTypes", made_up_put(sizes, sizeof(sizes)));
	export_word("gHotSpotVMTypeEntryArrayStride", ENTRY_BYTES);
	export_word("gHotSpotVMTypeEntrySizeOffset", 16);
}

static bool find_vma(UNUSED void *context, UNUSED uint32_t pid, uint64_t address,
		     struct vma_info *vma)
{
	*vma = (struct vma_info){ .start = address, .end = address + KIB, .name = "" };
	return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct jvm jvm = { .layout = shared_layout, .is_new = size % 2 };
	struct trial trial;

	made_up_begin();
	jvm.layout.version = WORDS(jvm.is_new ? 25 : 17);
	put_class(&jvm);
	put_code_cache(&jvm);

	uint64_t frame = WORDS(jvm.bytecodes + 3, 0, 0, 0, 0, jvm.method, 0, 0) + 64;

	put_tables(&jvm.layout);
	if (trial_begin(&trial, &jvm_runtime, "libjvm.so", made_up_damage(data, size))) {
		trial_name(&trial, (struct stack_image){ .ip = jvm.interpreter }, frame);
		trial_name(&trial, (struct stack_image){ .ip = jvm.compiled, .ip_is_exact = true },
			   frame);
		jvm_runtime.label(trial.state, &(struct vma_finder){ .find = find_vma });
	}
	trial_end(&trial, "A.f (F):7 A.f (F):7 A.f (F):5 ");
	return 0;
}

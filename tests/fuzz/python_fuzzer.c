/*
 * The input damages an interpreter's table of offsets, a pool of its objects, and what the probes
 * have copied of its frames and code. It is also read whole, as each version's table of lines.
 */
#include "base/cleanup.h"
#include "harness.h"
#include "symbols/frames/target_memory.h"
#include "symbols/python/census.h"
#include "symbols/python/lines.h"
#include "symbols/python/python.h"
#include "trial.h"

#define LINES_BYTES 16
#define CODE_BYTES (sizeof(struct python_code) + LINES_BYTES)
#define POOL_BYTES (4 * KIB)
#define POOL_HEADER 48
#define BLOCK 32
#define KEY 7

/* Two objects of a type that is its own type, with a free block between them. */
static uint64_t put_pool(void)
{
	uint64_t pool = made_up_put(NULL, POOL_HEADER + 3 * BLOCK);
	uint64_t type = made_up_put(NULL, 176);

	made_up_set(type + 8, type);
	made_up_set(type + 24, made_up_text("type"));
	made_up_set(type + 168, 1U << 31);
	made_up_set(pool, 2);
	made_up_set(pool + 8, pool + POOL_HEADER + BLOCK);
	made_up_set(pool + 32, UINT64_C(1) << 32);
	made_up_set(pool + 40, (POOL_BYTES - BLOCK) << 32 | (POOL_HEADER + 3 * BLOCK));
	for (uint64_t offset = POOL_HEADER; offset < POOL_HEADER + 3 * BLOCK; offset += 64) {
		made_up_set(pool + offset, 1);
		made_up_set(pool + offset + 8, type);
	}
	return pool;
}

static uint64_t put_code(void)
{
	struct python_code code = { EXTRA_PYTHON_CODE, 2, KEY, 5, { 2, 2, "f" }, { 4, 1, "a.py" } };
	uint64_t address = made_up_put(&code, sizeof(code));

	made_up_put(NULL, LINES_BYTES);
	made_up_set(address + offsetof(struct python_code, lines), 0x04e8); /* two lines down */
	return address;
}

static void put_interpreter(void)
{
	made_up_export("Py_Version", WORDS(0x030d0000), sizeof(uint64_t));

	uint64_t table = made_up_text("xdebugpy");

	made_up_put(NULL, 16);
	made_up_export("_PyRuntime", table, 0);
	made_up_section(".PyRuntime", table, KIB);
}

static void count_objects(uint64_t pool)
{
	struct symbols_listener nobody = { 0 };

	python_count_pools(&(struct census_request){ 1, 1, 9, &nobody }, &pool, 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct python_frames frames;
	struct trial trial;

	made_up_begin();

	uint64_t pool = put_pool();
	uint64_t code = put_code();
	uint64_t stack = WORDS(EXTRA_PYTHON_FRAMES | UINT64_C(2) << 32, KEY, 0, 0, KEY, 8, 0);

	put_interpreter();
	if (trial_begin(&trial, &python_runtime, "python3", made_up_damage(data, size))) {
		AUTO_FREE void *copy = target_copy(1, code, CODE_BYTES, CODE_BYTES);

		python_runtime.hear(trial.state, copy, CODE_BYTES);
		target_read(1, stack, &frames, sizeof(frames));
		trial_name(&trial,
			   (struct stack_image){ .extra = &frames, .extra_size = sizeof(frames) },
			   stack);
	}
	trial_end(&trial, "f (a.py):7 f (a.py):7 ");
	count_objects(pool);
	for (unsigned minor = 9; minor <= 11; minor++)
		python_line_at(minor, cursor_over(data, size), 1, (int32_t)(size * size));
	return 0;
}

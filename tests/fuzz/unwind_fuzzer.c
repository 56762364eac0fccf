/* The input is an ELF file that a target maps, and also the target's registers and stack. */
#include "base/cleanup.h"
#include "harness.h"
#include "symbols/binary.h"
#include "symbols/unwind/unwind.h"

#define PLACES 48
#define FRAMES 4
#define STACK_ADDRESS 0x7ffc0000

static void unwind_from(struct binary *binary, const struct stack_image *sample)
{
	enum unwind_result result = UNWIND_STEPPED;
	struct unwinder unwinder;

	unwinder_init(&unwinder, sample);
	for (int frame = 0; frame < FRAMES && result == UNWIND_STEPPED; frame++) {
		struct code_description code =
			binary_describe(binary, unwinder_address(&unwinder) % sample->size);

		result = unwinder_step(&unwinder, code.rule);
		code_clear(&code);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_CLOSE int file = fuzz_file(data, size);
	/* The C library's name, so that its resolvers are read too. */
	struct binary *binary = binary_open(file, "libc.so.6", "/nonexistent/libc.so.6", getpid());
	struct stack_image sample = { .sp = STACK_ADDRESS, .bytes = data, .size = size };

	if (!binary)
		return 0;
	for (size_t i = 0; i < STACK_REGISTERS; i++)
		sample.registers[i] = STACK_ADDRESS + data[size - 1 - i % size] * sizeof(uint64_t);
	for (size_t place = 0; place < PLACES; place++) {
		sample.ip = size * place / PLACES;
		sample.ip_is_exact = place % 2;
		unwind_from(binary, &sample);
	}
	free(binary_build_id(binary));
	binary_close(binary);
	return 0;
}

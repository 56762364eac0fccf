/*
 * The input is a zip file that a target maps code from. It is also an ELF file, to be found in a
 * stripped one's .gnu_debugdata: as it is, and compressed, since no mutation passes xz's checksums.
 */
#include <lzma.h>

#include "base/cleanup.h"
#include "harness.h"
#include "made_up.h"
#include "symbols/binary.h"
#include "symbols/elf/archive.h"

#define PLACES 8
#define MOST_PACKED_BYTES (8 * KIB)

static void describe(int file, uint64_t size)
{
	struct binary *binary = binary_open(file, "a", "/nonexistent/a", getpid());

	for (uint64_t place = 0; binary && place < PLACES; place++) {
		struct code_description code = binary_describe(binary, size * place / PLACES);

		code_clear(&code);
	}
	binary_close(binary);
}

static void read_as_zip(const uint8_t *data, size_t size)
{
	AUTO_CLOSE int archive = fuzz_file(data, size);
	struct archive_entry entry;

	if (!archive_find(archive, size / 2, &entry))
		return;

	AUTO_CLOSE int library = archive_extract(archive, &entry);

	describe(library, entry.size);
}

static void read_as_section(const uint8_t *data, size_t size)
{
	size = MIN(size, MOST_PACKED_BYTES);
	made_up_begin();
	made_up_section(".gnu_debugdata", made_up_put(data, size), size);
	made_up_put(NULL, 1);

	struct elf_file *stripped = made_up_damage((const uint8_t *)"", 0);

	describe(stripped->descriptor, 16 * KIB);
	elf_file_close(stripped);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	uint8_t packed[MOST_PACKED_BYTES];
	lzma_options_lzma options;
	lzma_filter filters[] = { { LZMA_FILTER_LZMA2, &options }, { .id = LZMA_VLI_UNKNOWN } };
	size_t packed_size = 0;

	read_as_zip(data, size);
	read_as_section(data, size);
	lzma_lzma_preset(&options, 0);
	options.dict_size = LZMA_DICT_SIZE_MIN;
	if (size >= SELFMAG && memcmp(data, ELFMAG, SELFMAG) == 0 &&
	    lzma_stream_buffer_encode(filters, LZMA_CHECK_NONE, NULL, data, size, packed,
				      &packed_size, sizeof(packed)) == LZMA_OK)
		read_as_section(packed, packed_size);
	return 0;
}

/* Any file that replay takes. Its seeds decide which reader is reached. */
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_replay(data, size);
	return 0;
}

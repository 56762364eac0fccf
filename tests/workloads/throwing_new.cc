// Keeps a few objects, between which `new` throws and a new-handler jumps out with longjmp.
#include <csetjmp>
#include <cstddef>
#include <new>

namespace
{
constexpr int rounds = 20;
constexpr std::size_t kept_bytes = 50000;
volatile std::size_t too_much = std::size_t{ 1 } << 62;
char *volatile last;
std::jmp_buf escape;

[[gnu::noipa]] int throws()
{
	try {
		last = new char[too_much];
	} catch (const std::bad_alloc &) {
		return 1;
	}
	return 0;
}

[[gnu::noipa]] int jumps()
{
	if (setjmp(escape)) {
		std::set_new_handler(nullptr);
		return 1;
	}
	std::set_new_handler([] { std::longjmp(escape, 1); });
	last = new char[too_much];
	return 0;
}

[[gnu::noipa]] void keep_array()
{
	last = new char[kept_bytes];
	delete[] last;
	last = new char[kept_bytes];
}
} // namespace

int main()
{
	int escapes = 0;

	for (int i = 0; i < rounds; i++) {
		escapes += throws();
		keep_array();
		escapes += jumps();
	}
	return escapes != 2 * rounds;
}

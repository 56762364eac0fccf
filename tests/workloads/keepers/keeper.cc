// Keeps 48 MiB from one function, and then maps memory along many paths; see test_languages.py.
#include <cstdio>
#include <sys/mman.h>
#include <vector>

#define INLINED inline __attribute__((always_inline))
#define CALLED __attribute__((noinline))
// Prints the place of a call on its way back.
#define AND_TELL(name, call) ((call), std::printf("%s:%d ", name, __LINE__))

namespace store
{
struct Cache {
	std::vector<std::vector<char>> kept;

	INLINED void remember()
	{
		kept.emplace_back(1 << 20, 'x'); // planted
	}
};

CALLED void visit(int path);

template <int Step> INLINED void hop(int path)
{
	AND_TELL(Step == 1 ? "store::hop<1>" : "store::hop<2>", visit(path));
}

// It has no name for the linker, so its debug information must give the whole.
namespace
{
struct Walker {
	INLINED static void walk(int path)
	{
		AND_TELL("store::(anonymous namespace)::Walker::walk", hop<2>(path));
	}
};
} // namespace

static void map_page()
{
	AND_TELL("store::map_page", mmap(0, 4096, PROT_READ, MAP_PRIVATE | MAP_ANON, -1, 0));
}

void visit(int path)
{
	if (path < 3)
		AND_TELL("store::visit", map_page());
	else if (path % 3 == 0)
		AND_TELL("store::visit", hop<1>(path / 3));
	else if (path % 3 == 1)
		AND_TELL("store::visit", Walker::walk(path / 3));
	else
		AND_TELL("store::visit", visit(path / 3));
}
} // namespace store

int main()
{
	store::Cache cache;

	std::puts("ready");
	std::fflush(stdout);
	std::getchar();
	for (int i = 0; i < 48; i++)
		cache.remember();
	for (int path = 243; path < 363; path++) {
		AND_TELL("main", store::visit(path));
		std::puts("");
	}
	std::puts("done");
	std::fflush(stdout);
	return std::getchar() == 0;
}

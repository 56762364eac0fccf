/* Throws through probed functions, which a kernel return probe would turn into an abort. */
#include <stdexcept>
#include <string>

#define PROBED __attribute__((noipa))

namespace shop
{
volatile int stock;

PROBED void take(int order)
{
	if (order % 4 == 0)
		throw std::runtime_error("sold out");
	stock = order;
}

PROBED std::string wrap(int order)
{
	std::string paper(100, 'p');

	take(order);
	return paper;
}

PROBED bool serve(int order)
{
	try {
		return !wrap(order).empty();
	} catch (const std::runtime_error &) {
		return false;
	}
}

template <typename Count, typename Step> PROBED Count open(Count orders, Step step)
{
	Count served = 0;

	for (Count order = 0; order < orders; order += step)
		served += serve(order);
	return served;
}
} // namespace shop

int main()
{
	return shop::open(20, 1L) == 15 ? 0 : 1;
}

/*
 * Usage: shop [SECONDS]
 *
 * A pretend web shop with a leak, for docs/tutorial.md.
 */

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CATALOG_BYTES (48 << 20)
#define CART_BYTES (256 << 10)
#define OPEN_CARTS 8
#define REQUESTS_A_SECOND 50

static char *catalog;
static char *carts[OPEN_CARTS];

static char *filled(size_t bytes)
{
	char *block = malloc(bytes);

	if (!block)
		abort();
	return memset(block, 'x', bytes);
}

static void load_catalog(void)
{
	catalog = filled(CATALOG_BYTES);
}

static void open_cart(unsigned slot)
{
	carts[slot] = filled(CART_BYTES);
}

static void serve_request(unsigned number)
{
	open_cart(number % OPEN_CARTS);
	usleep(1000000 / REQUESTS_A_SECOND);
}

int main(int argc, char **argv)
{
	unsigned long seconds = argc > 1 ? strtoul(argv[1], NULL, 10) : 120;

	load_catalog();
	for (unsigned number = 0; number < seconds * REQUESTS_A_SECOND; number++)
		serve_request(number);
	return 0;
}

#include "cli/options/option_table.h"

#include "cli/options/call_values.h"
#include "cli/options/list_values.h"
#include "cli/options/threshold_values.h"
#include "export/profile/weights.h"

#define SECTION(title) { .help = (title) },
#define OPTION(name, letter, value, field, read, uses, text, ...)                                  \
	{ name, value, field, read, uses, letter, .help = text, __VA_ARGS__ },
#define OWN(type, name) offsetof(struct options, name)
#define PART(name) offsetof(struct options, name)

const struct option_spec option_table[] = {
#include "engine/common/option_rows.h"
	{ 0 },
};

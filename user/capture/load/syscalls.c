#include "capture/load/syscalls.h"

#include <asm/unistd.h>

#include "base/macros.h"
#include "capture/load/syscall_numbers.h"

void syscalls_fill_rules(struct syscall_rules rules[SYSCALL_LIMIT], uint32_t sources)
{
	for (size_t i = 0; i < ARRAY_SIZE(usual_calls); i++)
		if (is_wanted(&usual_calls[i], sources))
			rules[usual_calls[i].number].native = usual_calls[i].rule;
	syscalls_fill_compat_rules(rules, sources);
}

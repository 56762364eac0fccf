#include "capture/load/debug.h"

#include <bpf/bpf.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/macros.h"

struct bpf_prog_info program_info(const struct bpf_program *program)
{
	struct bpf_prog_info info = { 0 };
	uint32_t size = sizeof(info);

	bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &size);
	return info;
}

static bool is_on(void)
{
	return getenv("VMBPF_DEBUG");
}

PRINTF_LIKE(2, 0)
static int print_message(enum libbpf_print_level level, const char *format, va_list arguments)
{
	return level == LIBBPF_DEBUG ? 0 : vfprintf(stderr, format, arguments);
}

void debug_route_messages(void)
{
	libbpf_set_print(is_on() ? print_message : NULL);
}

void debug_report_verified(const struct bpf_object *object)
{
	struct bpf_program *program;

	if (!is_on())
		return;
	bpf_object__for_each_program(program, object)
	{
		if (bpf_program__autoload(program))
			fprintf(stderr, "vmbpf: %s: %u instructions verified\n",
				bpf_program__name(program), program_info(program).verified_insns);
	}
}

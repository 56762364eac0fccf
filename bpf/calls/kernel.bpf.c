/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * Kernel functions. The cookie is the function. These programs never read their context, so the
 * reader can load the same instructions as fentry and fexit programs.
 */
#include "bpf/calls/send.h"

static __always_inline int send_kernel_call(void *context, bool is_exit)
{
	if (current_is_target())
		send_call(current_sender(),
			  &(struct function_record){ .function = bpf_get_attach_cookie(context),
						     .is_exit = is_exit });
	return 0;
}

SEC("kprobe")
int on_kernel_entry(void *context)
{
	return send_kernel_call(context, false);
}

SEC("kretprobe")
int on_kernel_exit(void *context)
{
	return send_kernel_call(context, true);
}

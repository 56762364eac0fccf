/* What the kernel says about loaded programs, and what VMBPF_DEBUG=1 prints of that. */
#pragma once

#include <bpf/libbpf.h>

#if LIBBPF_MAJOR_VERSION * 100 + LIBBPF_MINOR_VERSION < 101
#error "vmbpf needs libbpf 1.1 or later; or run 'make static' on a newer system and copy the result"
#endif

/* All zeros if the program is not loaded. */
struct bpf_prog_info program_info(const struct bpf_program *program);

/* Without VMBPF_DEBUG, libbpf stays silent and the other function does nothing. */
void debug_route_messages(void);
/* Prints how many instructions the verifier went through for each program. */
void debug_report_verified(const struct bpf_object *object);

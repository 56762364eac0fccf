/* Picks the build of the probes that suits the kernel. */
#pragma once

struct btf;
struct probes_bpf;

/* Like the skeleton's own open: NULL, with errno set, if it fails. */
struct probes_bpf *object_open(const struct btf *kernel);

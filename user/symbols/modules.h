/*
 * The files that traced processes run, each held once however many processes map it. Descriptors
 * and parsed data are bounded: what was used least recently is dropped, and fetched again at need.
 */
#pragma once

#include "base/array.h"
#include "base/id_map.h"
#include "event/memory.h"
#include "symbols/binary.h"
#include "symbols/unwind/image.h"

#define MODULES_MAX_OPEN 128
#define MODULES_MAX_PARSED 48 /* each with up to two more descriptors */
#define MODULES_MAX_BYTES (4 * MIB)

struct module {
	uint64_t identity; /* differs for another file, and for this one once it is rewritten */
	char *name;        /* the base name */
	/* The rest is private. */
	uint64_t origin; /* of the VMA that it was opened for */
	int descriptor;
	bool is_opaque; /* it cannot be opened, or is not ELF */
	bool is_announced;
	bool is_plain; /* no runtime has recognised it */
	struct binary *binary;
	size_t users;
	uint64_t last_use;
};

/* A zeroed one is empty. */
struct modules {
	struct id_map by_identity;
	ARRAY(struct module *) open;
	uint64_t clock;
	struct symbols_listener listener;
};

/*
 * The modules of one process. A VMA's device and inode tell files apart only within a process:
 * btrfs snapshots share both. Set the pid and zero the rest.
 */
struct module_user {
	uint32_t pid;
	struct id_map modules;
	struct id_map entries; /* of zip files, by the mapping that they were looked up for */
};

/* Release every user first. */
void modules_clear(struct modules *modules);
void modules_release(struct modules *modules, struct module_user *user);

/* Whether the VMA is of a file or the vdso, as the functions below require. */
bool vma_has_module(const struct vma_info *vma);

/* Whether @parent has a plain module for the VMA, which its child @user then has too. */
bool modules_inherit_plain(struct modules *modules, struct module_user *user,
			   const struct module_user *parent, const struct vma_info *vma);
bool modules_has(const struct module_user *user, const struct vma_info *vma);
/* What these return is valid until the next call. The first makes sure that it is up to date. */
struct module *modules_open(struct modules *modules, struct module_user *user,
			    const struct vma_info *vma);
struct module *modules_find(struct modules *modules, struct module_user *user,
			    const struct vma_info *vma);

/* For the module that modules_open() has just returned. NULL if it is opaque. */
const struct binary *modules_parse(struct modules *modules, struct module *module, uint32_t pid,
				   const struct vma_info *vma);
/* Call after describing code, which makes a binary grow. */
void modules_trim(struct modules *modules);

/* If @vma maps a library inside a zip file, makes it look as if that were a file of its own. */
void modules_enter_archive(struct modules *modules, struct module_user *user, struct vma_info *vma);

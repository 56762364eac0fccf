#include "model/memory/map/vma.h"

#include <string.h>

#include "base/macros.h"

struct vma_info vma_describe(const struct vma *vma)
{
	return (struct vma_info){ .start = vma->range.start,
				  .end = vma->range.end,
				  .offset = vma->offset,
				  .flags = vma->flags,
				  .device = vma->device,
				  .inode = vma->inode,
				  .name = vma->name };
}

bool vma_matches(const struct vma *vma, const struct vma_info *info)
{
	return vma->range.start == info->start && vma->range.end == info->end &&
	       vma->offset == info->offset && vma->flags == (info->flags & VMA_LASTING_FLAGS) &&
	       vma->device == info->device && vma->inode == info->inode &&
	       strcmp(vma->name, info->name) == 0;
}

bool vma_same_backing(const struct vma *vma, const struct vma_info *info)
{
	if ((vma->flags ^ info->flags) & (VMA_FILE | VMA_HUGETLB))
		return false;
	return !(vma->flags & VMA_FILE) ||
	       (vma->device == info->device && vma->inode == info->inode &&
		vma->offset - vma->range.start == info->offset - info->start);
}

static bool has_suffix(const char *text, size_t length, const char *suffix)
{
	return length >= strlen(suffix) &&
	       memcmp(text + length - strlen(suffix), suffix, strlen(suffix)) == 0;
}

/* Whether the name ends in ".so" or ".so.N...". A library that an upgrade replaced is one still. */
static bool names_library(const struct vma_info *info)
{
	static const char deleted[] = " (deleted)";
	const char *slash = strrchr(info->name, '/');
	const char *base = slash ? slash + 1 : info->name;
	size_t length = strlen(base);

	if (info->flags & VMA_DELETED && has_suffix(base, length, deleted))
		length -= strlen(deleted);
	while (!has_suffix(base, length, ".so")) {
		size_t end = length;

		while (length && base[length - 1] >= '0' && base[length - 1] <= '9')
			length--;
		if (length == end || !has_suffix(base, length, "."))
			return false;
		length--;
	}
	return true;
}

enum category vma_category(const struct vma_info *info)
{
	if (!(info->flags & VMA_WRITE) && names_library(info))
		return CATEGORY_LIB;
	if (!(info->flags & (VMA_READ | VMA_WRITE | VMA_EXEC)))
		return CATEGORY_GUARD;
	return info->flags & VMA_FILE ? CATEGORY_FILE : CATEGORY_ANON;
}

bool vma_counts_by_default(const struct vma_info *info)
{
	static const char shared_data[] = "/usr/share/";
	enum category category = vma_category(info);

	if (category == CATEGORY_FILE && !(info->flags & VMA_WRITE))
		return strncmp(info->name, shared_data, strlen(shared_data)) != 0;
	return category == CATEGORY_FILE || category == CATEGORY_ANON;
}

const char *category_name(enum category category)
{
	static const char *const names[CATEGORIES] = { "lib", "guard", "file", "anon" };

	return names[category];
}

struct permission_text vma_permissions(uint32_t flags)
{
	return (struct permission_text){
		{ flags & VMA_READ ? 'r' : '-', flags & VMA_WRITE ? 'w' : '-',
		  flags & VMA_EXEC ? 'x' : '-', flags & VMA_SHARED ? 's' : 'p' }
	};
}

struct vmas_event vmas_normalize(const struct vmas_event *event, uint64_t page_size,
				 struct vma_info vmas[VMAS_EVENT_MAX])
{
	struct vmas_event result = { .cause = event->cause, .vmas = vmas };

	if (event->start >= MIN(event->end, ADDRESS_LIMIT))
		return result;
	result.start = align_down(event->start, page_size);
	result.end = align_up(MIN(event->end, ADDRESS_LIMIT), page_size);

	uint64_t free_from = result.start;

	for (uint32_t i = 0; i < MIN(event->count, VMAS_EVENT_MAX); i++) {
		struct vma_info vma = event->vmas[i];

		if (vma.start < free_from || vma.start >= vma.end || vma.end > result.end)
			continue;
		vma.start = align_down(vma.start, page_size);
		vma.end = free_from = align_up(vma.end, page_size);
		vmas[result.count++] = vma;
	}
	return result;
}

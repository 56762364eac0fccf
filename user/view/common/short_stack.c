#include "view/common/short_stack.h"

#include <stdio.h>

#include "base/cleanup.h"
#include "base/row.h"

#define SHOWN_WIDTH 140
#define ARROW_WIDTH 3
#define ROWS_TOLD_APART 100

static struct frame_label label_at(const char *frame, const char *file, const char *line)
{
	struct frame_label label;

	if (*file && *line)
		snprintf(label.text, sizeof(label.text), "%.*s (%.60s:%s)",
			 (int)MIN(frame_function_length(frame), 160), frame, basename(file), line);
	else
		snprintf(label.text, sizeof(label.text), "%s", frame);
	return label;
}

struct frame_label frame_label(const struct known_stack *stack, uint32_t index)
{
	const struct frame_place *place = stack->places ? &stack->places[index] : NULL;
	char line[16] = "";

	if (place && place->line)
		snprintf(line, sizeof(line), "%u", place->line);
	return label_at(stack->frames[index], place ? place->file : "", line);
}

static enum frame_role role_at(const struct known_stack *stack, uint32_t index)
{
	return blame_role(stack->frames[index], stack->places ? &stack->places[index] : NULL,
			  stack->blame.is_scripted);
}

/* Whether both are "module+0xoffset" in one module. */
static bool both_nameless_in_one_module(const char *a, const char *b)
{
	const char *offset = strstr(a, "+0x");

	return offset && !strchr(a, '(') && strncmp(a, b, offset - a + strlen("+0x")) == 0;
}

/* What the user's code called, unless that is an interpreter's insides or has no name. */
static const char *callee_of(const struct known_stack *stack)
{
	for (uint32_t i = stack->blame.frame; i--;)
		if (role_at(stack, i) != ROLE_INTERPRETER && strchr(stack->frames[i], '('))
			return stack->frames[i];
	return stack->frames[0];
}

struct shortening {
	struct short_stack *storage;
	uint32_t count;
	size_t width;
};

static void add_item(struct shortening *list, struct frame_label label)
{
	list->storage->labels[list->count] = label;
	list->storage->items[list->count] = list->storage->labels[list->count].text;
	list->width += strlen(label.text) + ARROW_WIDTH;
	list->count++;
}

static void add_cut(struct shortening *list)
{
	if (strcmp(list->storage->items[list->count - 1], "…") != 0)
		add_item(list, (struct frame_label){ "…" });
}

/* Returns whether it came to the end of the program's frames. */
static bool add_frames(struct shortening *list, const struct known_stack *stack)
{
	enum frame_role least = MIN(stack->blame.role, ROLE_LIBRARY);
	const char *previous = "";

	for (uint32_t i = stack->blame.frame; i < stack->depth; i++) {
		struct frame_label label = frame_label(stack, i);

		if (role_at(stack, i) < least)
			continue;
		if (list->count > 1 && (list->width + strlen(label.text) > SHOWN_WIDTH ||
					list->count + 3 > SHORT_STACK_ITEMS))
			return false;
		if (list->count > 1 && both_nameless_in_one_module(stack->frames[i], previous))
			add_cut(list);
		else
			add_item(list, label);
		previous = stack->frames[i];
		if (strncmp(previous, "main (", strlen("main (")) == 0)
			return true;
	}
	if (stack->truncated)
		add_item(list, (struct frame_label){ "(truncated)" });
	return true;
}

struct cell short_stack_cell(const struct known_stack *stack, struct short_stack *storage)
{
	struct shortening list = { .storage = storage };
	const char *callee = callee_of(stack);
	struct frame_label marker;

	if (!add_frames(&list, stack))
		add_cut(&list);
	snprintf(marker.text, sizeof(marker.text), "[via %.*s]",
		 (int)MIN(frame_function_length(callee), 40), callee);
	if (stack->blame.frame)
		add_item(&list, marker);
	return cell_list(storage->items, list.count);
}

static bool lists_equal(struct cell a, struct cell b)
{
	/* A table keeps each text once. */
	return a.list_length == b.list_length &&
	       memcmp(a.list, b.list, a.list_length * sizeof(*a.list)) == 0;
}

static struct frame_label label_in(struct row row, uint32_t index)
{
	if (index >= row_cell(row, "frames").list_length)
		return (struct frame_label){ "the end" };
	return label_at(row_cell(row, "frames").list[index], row_cell(row, "files").list[index],
			row_cell(row, "lines").list[index]);
}

/* Its first frame that @other lacks in that place; "" if they are the same stack. */
static struct frame_label difference(struct row row, struct row other)
{
	uint32_t depth =
		MAX(row_cell(row, "frames").list_length, row_cell(other, "frames").list_length);
	struct frame_label remark = { "" };

	for (uint32_t i = 0; i < depth && !*remark.text; i++)
		if (strcmp(label_in(row, i).text, label_in(other, i).text) != 0)
			snprintf(remark.text, sizeof(remark.text), "[differs at %.200s]",
				 label_in(row, i).text);
	return remark;
}

static size_t shown_column(const struct table_schema *schema)
{
	size_t column = table_column(schema, "frames");

	while (column < schema->column_count &&
	       !(schema->columns[column].heading && schema->columns[column].type == COLUMN_LIST))
		column++;
	return column;
}

static void add_remark(struct table *table, size_t row, size_t column, const char *remark)
{
	struct cell shown = table_row(table, row)[column];
	const char *items[SHORT_STACK_ITEMS + 1];

	memcpy(items, shown.list, shown.list_length * sizeof(*items));
	items[shown.list_length] = remark;
	table_replace_cell(table, row, column, cell_list(items, shown.list_length + 1));
}

/* Only the later of two rows says so, since it may be too far down to be shown. */
void short_stacks_tell_apart(struct table *table)
{
	if (!table_cell(table, 0, "lines") ||
	    shown_column(table->schema) == table->schema->column_count)
		return;

	size_t column = shown_column(table->schema);
	size_t count = MIN(table_row_count(table), ROWS_TOLD_APART);
	AUTO_FREE struct frame_label *remarks = xcalloc(count, sizeof(*remarks));

	for (size_t i = 0; i < count; i++)
		for (size_t j = 0; j < i && !*remarks[i].text; j++)
			if (lists_equal(table_row(table, i)[column], table_row(table, j)[column]))
				remarks[i] = difference((struct row){ table, i },
							(struct row){ table, j });
	for (size_t i = 0; i < count; i++)
		if (*remarks[i].text)
			add_remark(table, i, column, remarks[i].text);
}

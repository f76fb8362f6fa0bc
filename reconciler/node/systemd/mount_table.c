#include "node/systemd/mount_table.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"

enum { FIELD_ROOT = 3, FIELD_POINT = 4, TABLE_MAX = 64 << 20 };

/* The kernel writes white space and backslashes as \ooo. */
static char *unescape(const char *field)
{
	scoped(buffer) plain = { 0 };

	while (*field) {
		char byte = *field++;

		if (byte == '\\' && strspn(field, "01234567") >= 3) {
			byte = (char)((field[0] - '0') * 64 + (field[1] - '0') * 8 + field[2] -
				      '0');
			field += 3;
		}
		buffer_add(&plain, &byte, 1);
	}
	return buffer_take(&plain);
}

static void add_line(struct mount_table *table, const char *line)
{
	scoped(strings) fields = { 0 };

	strings_split(&fields, line, " ");

	int dash = text_index("-", (const char *const *)fields.items, fields.count);

	if (dash <= FIELD_POINT || (size_t)dash + 2 >= fields.count)
		return;
	*list_add(table) = (struct mount_entry){
		.root = unescape(fields.items[FIELD_ROOT]),
		.point = unescape(fields.items[FIELD_POINT]),
		.type = text_copy(fields.items[dash + 1]),
		.options = text_format(",%s,", fields.items[fields.count - 1]),
	};
}

int mount_table_read(struct mount_table *table, struct error *err)
{
	scoped(buffer) text = { 0 };
	scoped(strings) lines = { 0 };

	if (file_read("/proc/self/mountinfo", TABLE_MAX, &text, err) < 0)
		return -1;
	strings_split(&lines, buffer_text(&text), "\n");
	list_each (line, &lines)
		add_line(table, *line);
	return 0;
}

void mount_table_release(struct mount_table *table)
{
	list_each (entry, table) {
		free(entry->root);
		free(entry->point);
		free(entry->type);
		free(entry->options);
	}
	free(table->items);
	*table = (struct mount_table){ 0 };
}

bool path_is_within(const char *path, const char *directory)
{
	const char *rest = text_after(path, directory);

	return rest && (!*rest || *rest == '/' || text_equal(directory, "/"));
}

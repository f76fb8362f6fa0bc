#include "cli/show/table.h"

#include <stdio.h>
#include <string.h>

#include "base/buffer.h"
#include "base/text.h"

static int column_width(const struct table *table, size_t column)
{
	size_t width = 0;

	list_each (row, table)
		if (column + 1 < row->count)
			width = MAX(width, strlen(row->items[column]));
	return (int)width;
}

void table_print(const struct table *table)
{
	list_each (row, table) {
		scoped(buffer) cells = { 0 };

		for (size_t column = 0; column < row->count; column++)
			buffer_printf(&cells, "%-*s  ", column_width(table, column),
				      row->items[column]);

		owned(char) line = text_one_line(buffer_text(&cells));

		text_trim_end(line);
		puts(line);
	}
}

void table_release(struct table *table)
{
	list_each (row, table)
		strings_release(row);
	free(table->items);
	*table = (struct table){ 0 };
}

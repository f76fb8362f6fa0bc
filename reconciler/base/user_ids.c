#include "base/user_ids.h"

#include "base/file.h"
#include "base/text.h"

/* A line is "USER:FIRST:COUNT". */
static bool file_lends(const char *path, uint64_t first, uint64_t count)
{
	owned(char) text = file_read_text(path);
	scoped(strings) lines = { 0 };

	strings_split(&lines, text ? text : "", "\n");
	list_each (line, &lines) {
		scoped(strings) fields = { 0 };
		uint64_t lent_first = 0, lent_count = 0;

		strings_split(&fields, *line, ":");
		if (fields.count == 3 && text_to_number(fields.items[1], UINT32_MAX, &lent_first) &&
		    text_to_number(fields.items[2], UINT32_MAX, &lent_count) &&
		    first < lent_first + lent_count && lent_first < first + count)
			return true;
	}
	return false;
}

bool ids_are_lent(uid_t first, uid_t count)
{
	return file_lends("/etc/subuid", first, count) || file_lends("/etc/subgid", first, count);
}

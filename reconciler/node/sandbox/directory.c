#include "node/sandbox/directory.h"

#include "base/file.h"
#include "base/text.h"
#include "spec/fields/name.h"

char *sandbox_path(const char *stack, const char *name)
{
	return text_format(SANDBOX_DIRECTORY "/%s/%s", stack, name);
}

bool sandbox_is_prepared(const struct host *host, const struct record *record)
{
	owned(char) inside = sandbox_path(record->name, SANDBOX_INCARNATION);
	owned(char) path = host_path(host, inside);
	owned(char) incarnation = file_read_text(path);

	return text_equal(incarnation, record->incarnation);
}

bool sandbox_is_foreign(const struct record *record)
{
	owned(char) path = sandbox_path(record->name, SANDBOX_INCARNATION);
	owned(char) incarnation = file_read_text(path);

	return incarnation && !text_equal(incarnation, record->incarnation);
}

int sandbox_list(const struct host *host, struct strings *names, struct error *err)
{
	owned(char) directory = host_path(host, SANDBOX_DIRECTORY);
	scoped(strings) entries = { 0 };

	if (directory_list(directory, &entries, err) < 0)
		return -1;
	/*
	 * The names end up in patterns that match units, so anything but a valid stack name is left
	 * out.
	 */
	list_each (entry, &entries) {
		scoped(error) ignored = { 0 };

		if (name_check(*entry, &ignored) == 0)
			strings_add(names, *entry);
	}
	return 0;
}

#include "node/sandbox/leftovers.h"

#include "base/file.h"
#include "node/sandbox/sandbox.h"
#include "spec/fields/name.h"

int leftovers_list(const struct host *host, struct strings *names, struct error *err)
{
	owned(char) directory = host_path(host, SANDBOX_DIRECTORY);
	scoped(strings) entries = { 0 };

	if (directory_list(directory, &entries, err) < 0)
		return -1;
	/* A name goes into patterns that match units, and Paddock makes no other kind. */
	list_each (entry, &entries) {
		scoped(error) ignored = { 0 };

		if (name_check(*entry, &ignored) == 0)
			strings_add(names, *entry);
	}
	return 0;
}

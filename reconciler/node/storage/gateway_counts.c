#include "node/storage/gateway_counts.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "model/layout.h"
#include "supervision/gateway_count.h"

static char *count_path(const char *home, const char *gateway)
{
	return text_format("%s/" STACK_GATEWAY_COUNTS "/%s", home, gateway);
}

/* `home` is root's alone, and the proxy is shown only the directory in it. */
static int create(const char *home, const char *gateway, uint64_t count, struct error *err)
{
	owned(char) path = count_path(home, gateway);
	owned(char) directory = path_parent(path);

	if (directory_make(directory, 0755, err) < 0 || directory_sync(home, err) < 0)
		return -1;
	return gateway_count_create(path, count, err);
}

int gateway_counts_prepare(const char *data_dir, const struct record *record, char **directory,
			   struct error *err)
{
	owned(char) home = layout_stack_path(data_dir, record->incarnation, NULL);

	list_each (gateway, &record->release->spec->gateways) {
		owned(char) path = count_path(home, gateway->name);

		if (!file_exists(path) && create(home, gateway->name, 0, err) < 0)
			return -1;
	}
	*directory = layout_stack_path(data_dir, record->incarnation, STACK_GATEWAY_COUNTS);
	return 0;
}

int64_t gateway_counts_get(const char *data_dir, const struct record *record, const char *gateway)
{
	owned(char) home = layout_stack_path(data_dir, record->incarnation, NULL);
	owned(char) path = count_path(home, gateway);
	scoped(error) failure = { 0 };
	uint64_t count = 0;

	if (gateway_count_read(path, &count, &failure) < 0 && failure.kind != FAULT_MISSING)
		return -1;
	return (int64_t)count;
}

int gateway_counts_copy(const char *from, const char *to, struct error *err)
{
	owned(char) directory = count_path(from, "");
	scoped(strings) gateways = { 0 };

	if (directory_list(directory, &gateways, err) < 0)
		return -1;
	list_each (gateway, &gateways) {
		owned(char) path = count_path(from, *gateway);
		uint64_t count = 0;

		/* No gateway has a dot in its name, but a file that a crash has left does. */
		if (strchr(*gateway, '.'))
			continue;
		if (gateway_count_read(path, &count, err) < 0 ||
		    create(to, *gateway, count, err) < 0)
			return error_wrap(err, "cannot copy the count of gateway '%s'", *gateway);
	}
	return 0;
}

#include "node/sandbox/directory.h"

#include "base/file.h"
#include "base/text.h"
#include "spec/fields/name.h"
#include "supervision/activity.h"
#include "supervision/traffic.h"

enum { WAKING_MAX_MINUTES = 10 };

char *sandbox_path(const char *stack, const char *name)
{
	return text_format(SANDBOX_DIRECTORY "/%s/%s", stack, name);
}

static char *read_file(const struct host *host, const char *stack, const char *name)
{
	owned(char) inside = sandbox_path(stack, name);
	owned(char) path = host_path(host, inside);

	return file_read_text(path);
}

char *sandbox_traffic(const struct host *host, const char *stack)
{
	owned(char) inside = sandbox_path(stack, TRAFFIC_DIRECTORY);

	return host_path(host, inside);
}

char *sandbox_traffic_path(const char *stack, const char *name)
{
	return text_format(SANDBOX_DIRECTORY "/%s/" TRAFFIC_DIRECTORY "/%s", stack, name);
}

char *sandbox_incarnation(const struct host *host, const char *stack)
{
	return read_file(host, stack, SANDBOX_INCARNATION);
}

bool sandbox_is_prepared(const struct host *host, const struct record *record)
{
	owned(char) incarnation = sandbox_incarnation(host, record->name);

	return text_equal(incarnation, record->incarnation);
}

bool sandbox_is_foreign(const struct host *host, const struct record *record)
{
	owned(char) incarnation = sandbox_incarnation(host, record->name);

	return incarnation && !text_equal(incarnation, record->incarnation);
}

bool sandbox_is_outdated(const struct host *host, const char *stack)
{
	owned(char) uid = read_file(host, stack, SANDBOX_UID);
	owned(char) version = read_file(host, stack, SANDBOX_VERSION_FILE);

	return uid && !text_equal(version, SANDBOX_VERSION);
}

int sandbox_keep_awake(const struct host *host, const char *stack, int *activity, struct error *err)
{
	owned(char) traffic = sandbox_traffic(host, stack);

	*activity = activity_begin(traffic);
	if (activity_await_waking(traffic, WAKING_MAX_MINUTES * 60000L))
		return 0;
	return error_set(err, FAULT_TRANSIENT, "stack '%s' has not woken in %d minutes", stack,
			 WAKING_MAX_MINUTES);
}

int sandbox_refuse_absent(const struct host *host, const struct record *record, struct error *err)
{
	if (!sandbox_is_outdated(host, record->name))
		return error_set(err, FAULT_MISSING, "stack '%s' is not running", record->name);
	error_set(err, FAULT_MISSING,
		  "stack '%s' has not been restarted since Paddock was upgraded", record->name);
	return error_hint(err, "'paddock sync --retry' does that");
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

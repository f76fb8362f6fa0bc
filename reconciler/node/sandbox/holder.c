#include "node/sandbox/holder.h"

#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "node/sandbox/cgroup_view.h"
#include "node/sandbox/directory.h"
#include "node/systemd/unit_name.h"

static const char *const names[] = {
	[HOLDER_STACK] = STACKS_HOLDER,
	[HOLDER_BUILD] = "build",
	[HOLDER_TURN] = "turn",
};

const char *holder_name(enum holder_kind kind)
{
	return names[kind];
}

char *holder_unit(const char *stack, enum holder_kind kind)
{
	return unit_name_of_kind(KIND_SANDBOX, stack, names[kind]);
}

char *holder_skeleton(const char *stack, enum holder_kind kind)
{
	return sandbox_path(stack, kind == HOLDER_BUILD ? "workshop" : "root");
}

char *holder_pid_file(const char *stack, enum holder_kind kind)
{
	return text_format(SANDBOX_DIRECTORY "/%s/%s.pid", stack, names[kind]);
}

static char *error_file(const char *stack, enum holder_kind kind)
{
	return text_format(SANDBOX_DIRECTORY "/%s/%s.error", stack, names[kind]);
}

char *holder_slice(const struct record *record, enum holder_kind kind)
{
	const char *parent = record->release->spec->parent;

	return kind == HOLDER_BUILD ? unit_name_of_build_slice(record->name, parent) :
				      unit_name_of_slice(record->name, parent);
}

char *holder_group(const struct record *record, enum holder_kind kind)
{
	owned(char) slice = holder_slice(record, kind);
	owned(char) unit = holder_unit(record->name, kind);

	return unit_name_to_group(slice, unit);
}

void holder_bind(const char *stack, enum holder_kind kind, struct definition *definition)
{
	owned(char) unit = holder_unit(stack, kind);

	definition_add(definition, "BindsTo", "%s", unit);
	definition_add(definition, "After", "%s", unit);
}

/* Who is root in the holder's user namespace, or 0 if it has none. */
static uid_t root_user(const struct record *record, enum holder_kind kind)
{
	if (kind == HOLDER_BUILD)
		return builder_of(record->uid);
	return kind == HOLDER_STACK ? record->uid : 0;
}

static void define(const struct host *host, const struct record *record, enum holder_kind kind,
		   struct definition *definition)
{
	owned(char) slice = holder_slice(record, kind);
	owned(char) pid_file = holder_pid_file(record->name, kind);
	owned(char) skeleton = holder_skeleton(record->name, kind);
	owned(char) errors = error_file(record->name, kind);
	owned(char) stacks = holder_unit(record->name, HOLDER_STACK);

	definition_add(definition, "Slice", "%s", slice);
	definition_add(definition, "Environment", "\"ARGUMENTS=%s %s %u\"", pid_file, skeleton,
		       (unsigned)root_user(record, kind));
	definition_add(definition, "PIDFile", "%s", pid_file);
	definition_add(definition, "StandardOutput", "truncate:%s", errors);
	if (cgroup_view_needs_cpu(host, slice))
		definition_add(definition, "Delegate", "cpu");
	if (kind == HOLDER_TURN) {
		holder_bind(record->name, HOLDER_STACK, definition);
		definition_add(definition, "JoinsNamespaceOf", "%s", stacks);
	}
}

int holder_start(struct host *host, const struct record *record, enum holder_kind kind,
		 int64_t limit_s, struct error *err)
{
	owned(char) unit = holder_unit(record->name, kind);
	owned(char) description = text_format("Paddock sandbox of %s (%s)", record->name,
					      record->incarnation);
	scoped(definition) definition = { 0 };

	if (holder_pid(host, record->name, kind))
		return 0;
	define(host, record, kind, &definition);
	if (limit_s)
		definition_add(&definition, "RuntimeMaxSec", "%lld", (long long)limit_s);
	return definition_start(host, unit, description, &definition, err);
}

void holder_blame(const struct host *host, const char *stack, enum holder_kind kind,
		  struct error *err)
{
	owned(char) errors = error_file(stack, kind);
	owned(char) said = holder_pid(host, stack, kind) ? NULL : file_read_text(errors);

	if (said && *said)
		error_fill(err, FAULT_TRANSIENT, "cannot make the sandbox: %.*s",
			   (int)strcspn(said, "\n"), said);
}

int holder_await(struct host *host, const char *stack, enum holder_kind kind, struct error *err)
{
	owned(char) unit = holder_unit(stack, kind);
	bool active = false;

	/* Its pid file is written when the sandbox is ready. */
	if (!holder_pid(host, stack, kind) && unit_await_start(host, unit, &active, err) < 0)
		return -1;
	if (holder_pid(host, stack, kind))
		return 0;
	error_fill(err, FAULT_TRANSIENT, "cannot make the sandbox: %s is not running", unit);
	holder_blame(host, stack, kind, err);
	return -1;
}

int holder_remove(struct host *host, const char *stack, enum holder_kind kind, struct error *err)
{
	owned(char) unit = holder_unit(stack, kind);

	return units_stop_matching(host, unit, err) < 0 ? -1 : definition_remove(unit, err);
}

static bool look_up(const struct host *host, const char *inside, struct stat *status)
{
	owned(char) path = host_path(host, inside);

	return stat(path, status) == 0;
}

pid_t holder_pid(const struct host *host, const char *stack, enum holder_kind kind)
{
	owned(char) inside = holder_pid_file(stack, kind);
	owned(char) path = host_path(host, inside);
	owned(char) text = file_read_text(path);
	uint64_t pid = 0;

	if (!text || !text_to_number(text, INT32_MAX, &pid))
		return 0;

	/* A process that is dying has no root, and one that has got the same pid has another. */
	owned(char) link = text_format("/proc/%s/root", text);
	owned(char) directory = holder_skeleton(stack, kind);
	struct stat root, skeleton;

	if (!look_up(host, link, &root) || !look_up(host, directory, &skeleton))
		return 0;
	return root.st_dev == skeleton.st_dev && root.st_ino == skeleton.st_ino ? (pid_t)pid : 0;
}

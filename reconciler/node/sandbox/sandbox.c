#include "node/sandbox/sandbox.h"

#include <assert.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "base/tree.h"
#include "base/user_ids.h"
#include "node/sandbox/api_access.h"
#include "node/sandbox/cgroup_view.h"
#include "node/sandbox/image_root.h"
#include "node/sandbox/launches.h"
#include "node/sandbox/root.h"
#include "node/sandbox/task_lock.h"
#include "node/systemd/unit_name.h"
#include "node/systemd/users.h"
#include "supervision/traffic.h"

/* paddock_expiry@.service uses this name too. */
#define LAUNCH_FILES "launch"

enum { NOTICES_MAX = 16 << 20 };

static int put_text(const char *stack, const char *name, const char *text, struct error *err)
{
	owned(char) path = sandbox_path(stack, name);

	return file_replace_text(path, text, (struct file_options){ 0 }, err);
}

/* Other processes have these files open, so they are never replaced. */
static int make_once(const char *stack, const char *name, uid_t owner, struct error *err)
{
	owned(char) path = sandbox_path(stack, name);
	const struct file_options options = { .mode = 0600, .owner = owner };

	return file_exists(path) ? 0 : file_replace_text(path, "", options, err);
}

static int prepare_supervision(const char *stack, struct error *err)
{
	owned(char) traffic = sandbox_path(stack, TRAFFIC_DIRECTORY);

	if (directory_make(traffic, 0755, err) < 0 ||
	    make_once(stack, TRAFFIC_DIRECTORY "/" TRAFFIC_ACTIVITY, USER_INGRESS, err) < 0 ||
	    make_once(stack, SUPERVISION_NOTICES, 0, err) < 0)
		return -1;
	return make_once(stack, SUPERVISION_GRACE, 0, err);
}

int sandbox_begin(struct host *host, const struct record *record, struct error *err)
{
	const char *stack = record->name;
	owned(char) directory = text_format(SANDBOX_DIRECTORY "/%s", stack);
	owned(char) launches = sandbox_path(stack, LAUNCH_FILES);
	owned(char) skeleton = holder_skeleton(stack, HOLDER_STACK);
	owned(char) uid = text_format("%u", (unsigned)record->uid);

	if (directory_make(directory, 0700, err) < 0 || directory_make(launches, 0700, err) < 0 ||
	    put_text(stack, SANDBOX_VERSION_FILE, SANDBOX_VERSION, err) < 0 ||
	    put_text(stack, SANDBOX_UID, uid, err) < 0 || root_build(skeleton, record, err) < 0 ||
	    holder_start(host, record, HOLDER_STACK, 0, err) < 0)
		return error_wrap(err, "cannot prepare the sandbox");
	return 0;
}

int sandbox_finish(const struct record *record, struct error *err)
{
	const char *stack = record->name;
	owned(char) skeleton = holder_skeleton(stack, HOLDER_STACK);

	if (users_add(record->uid, stack, err) < 0 ||
	    (record->release->spec->control && api_access_prepare(skeleton, err) < 0) ||
	    task_lock_open(stack, err) < 0 || prepare_supervision(stack, err) < 0 ||
	    put_text(stack, SANDBOX_INCARNATION, record->incarnation, err) < 0)
		return error_wrap(err, "cannot prepare the sandbox");
	return 0;
}

int sandbox_remove(const char *stack, struct error *err)
{
	owned(char) directory = text_format(SANDBOX_DIRECTORY "/%s", stack);
	owned(char) path = sandbox_path(stack, SANDBOX_UID);
	owned(char) text = file_read_text(path);
	uint64_t uid = 0;

	/* An empty name would remove the sandboxes of all stacks. */
	assert(*stack && !strchr(stack, '/'));
	if (text && text_to_number(text, UINT32_MAX, &uid) &&
	    (users_remove((uid_t)uid, err) < 0 || users_remove(builder_of((uid_t)uid), err) < 0))
		return -1;
	return image_roots_prune(stack, NULL, err) < 0 ? -1 : tree_remove(directory, err);
}

static char *launch_path(const char *stack, const char *unit)
{
	return text_format(SANDBOX_DIRECTORY "/%s/" LAUNCH_FILES "/%s", stack, unit);
}

static char *supervision_path(const char *stack, const char *unit)
{
	return text_format(SANDBOX_DIRECTORY "/%s/" LAUNCH_FILES "/%s.supervision", stack, unit);
}

int sandbox_supervise_unit(const struct sandbox_unit *unit, const struct supervision *settings,
			   struct definition *definition, struct error *err)
{
	owned(char) path = supervision_path(unit->record->name, unit->name);
	scoped(buffer) bytes = { 0 };

	definition_add(definition, "Environment", SUPERVISION_VARIABLE "=%s", path);
	/* Only the launcher gets SIGTERM, and whatever outlasts the launcher is killed. */
	definition_add(definition, "KillMode", "mixed");
	supervision_encode(settings, &bytes);
	return file_replace(path, bytes.data, bytes.size, (struct file_options){ .mode = 0600 },
			    err);
}

int sandbox_add_unit(const struct host *host, const struct sandbox_unit *unit,
		     struct launch *launch, struct definition *definition, struct error *err)
{
	const struct record *record = unit->record;
	owned(char) slice = unit->slice ? text_copy(unit->slice) :
					  holder_slice(record, HOLDER_STACK);
	owned(char) group = unit_name_to_group(slice, unit->name);
	owned(char) path = launch_path(record->name, unit->name);
	int oom_score = launch_oom_score(record, HOLDER_STACK);
	scoped(buffer) bytes = { 0 };

	holder_bind(record->name, HOLDER_STACK, definition);
	definition_add(definition, "Slice", "%s", slice);
	definition_add(definition, "Environment", "LAUNCH_FILE=%s", path);
	definition_add(definition, "SyslogIdentifier", "%s:%s", record->incarnation, unit->label);
	if (oom_score)
		definition_add(definition, "OOMScoreAdjust", "%d", oom_score);
	/* This is the default weight. Setting it gives the unit the cpu controller. */
	if (cgroup_view_needs_cpu(host, slice))
		definition_add(definition, "CPUWeight", "100");
	cgroup_view_add(host, slice, group, launch);
	launch_encode(launch, &bytes);
	return file_replace(path, bytes.data, bytes.size, (struct file_options){ .mode = 0600 },
			    err);
}

int sandbox_remove_unit(const char *stack, const char *unit, struct error *err)
{
	owned(char) launch = launch_path(stack, unit);
	owned(char) supervision = supervision_path(stack, unit);
	owned(char) instance = sandbox_traffic_path(stack, unit);

	if (file_remove(launch, err) < 0 || file_remove(supervision, err) < 0)
		return -1;
	return file_remove(instance, err);
}

void sandbox_hurry_stops(const char *stack)
{
	owned(char) path = sandbox_path(stack, SUPERVISION_GRACE);

	unlink(path);
}

void sandbox_take_notices(const char *stack, struct strings *notices)
{
	owned(char) path = sandbox_path(stack, SUPERVISION_NOTICES);
	scoped(error) ignored = { 0 };
	scoped(buffer) text = { 0 };

	file_read(path, NOTICES_MAX, &text, &ignored);
	if (text.size > 0 && truncate(path, 0) == 0)
		strings_split(notices, text.data, "\n");
}

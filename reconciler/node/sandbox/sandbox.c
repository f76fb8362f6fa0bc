#include "node/sandbox/sandbox.h"

#include <assert.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "base/tree.h"
#include "model/layout.h"
#include "node/image/pinned.h"
#include "node/sandbox/api_access.h"
#include "node/sandbox/environment.h"
#include "node/sandbox/image_root.h"
#include "node/sandbox/root.h"
#include "node/sandbox/shared_etc.h"
#include "node/systemd/unit_name.h"
#include "node/systemd/users.h"
#include "spec/stack/build.h"

#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-"

/*
 * Files in a sandbox's directory. The uid is written first, so that sandbox_remove() finds the
 * user.
 */
#define UID_FILE "uid"
#define ROOT "root"
#define DATA_LINK "data"
#define HELPERS_LINK "helpers"
#define CONTROL_LINK "control"

/*
 * The setting that binds a directory in which only root can write anyway. It is not made read-only,
 * because for that systemd reads the whole mount table several times, which takes a third of a
 * unit's start.
 */
#define BIND_ROOT_OWNED "BindPaths"

#define NOBODY_GROUP "65534"

/*
 * The OOM killer prefers a temporary stack's processes, as if they used this many thousandths of
 * all memory more.
 */
enum { TEMPORARY_OOM_SCORE = 800 };

static int put_text(const char *stack, const char *name, const char *text, struct error *err)
{
	owned(char) path = sandbox_path(stack, name);

	return file_replace_text(path, text, (struct file_options){ 0 }, err);
}

static int put_link(const char *stack, const char *name, const char *target, struct error *err)
{
	owned(char) path = sandbox_path(stack, name);

	return file_link(path, target, err);
}

static int prepare_control(const struct host *host, const struct record *record, const char *root,
			   struct error *err)
{
	owned(char) sockets = layout_path(host_data_dir(host), LAYOUT_CONTROL);

	if (!record->release->spec->control)
		return 0;
	if (put_link(record->name, CONTROL_LINK, sockets, err) < 0)
		return -1;
	return api_access_prepare(host, root, err);
}

int sandbox_begin(struct host *host, const struct record *record, struct error *err)
{
	owned(char) directory = text_format(SANDBOX_DIRECTORY "/%s", record->name);
	owned(char) uid = text_format("%u", (unsigned)record->uid);
	owned(char) network = unit_name_of_network(record->name, record->release->spec->parent);

	if (directory_make(directory, 0700, err) < 0 ||
	    put_text(record->name, UID_FILE, uid, err) < 0 || unit_start(host, network, err) < 0)
		return error_wrap(err, "cannot prepare the sandbox");
	return 0;
}

int sandbox_prepare(struct host *host, const struct record *record, struct error *err)
{
	const char *stack = record->name;
	owned(char) root = sandbox_path(stack, ROOT);
	owned(char) data = layout_stack_path(host_data_dir(host), record->incarnation, NULL);

	if (users_add(record->uid, stack, err) < 0 || put_link(stack, DATA_LINK, data, err) < 0 ||
	    put_link(stack, HELPERS_LINK, host_helper_directory(host), err) < 0 ||
	    root_build(root, record, err) < 0 || prepare_control(host, record, root, err) < 0 ||
	    put_text(stack, SANDBOX_INCARNATION, record->incarnation, err) < 0)
		return error_wrap(err, "cannot prepare the sandbox");
	return 0;
}

void sandbox_blame_network(struct host *host, const struct record *record, struct error *err)
{
	owned(char) network = unit_name_of_network(record->name, record->release->spec->parent);
	scoped(error) ignored = { 0 };
	scoped(units) units = { 0 };

	if (units_list(host, network, &units, &ignored) == 0 &&
	    units_find(&units, network)->state == UNIT_FAILED)
		error_fill(err, FAULT_TRANSIENT, "cannot make the stack's network: %s failed",
			   network);
}

int sandbox_remove(const char *stack, struct error *err)
{
	owned(char) directory = text_format(SANDBOX_DIRECTORY "/%s", stack);
	owned(char) path = sandbox_path(stack, UID_FILE);
	owned(char) text = file_read_text(path);
	uint64_t uid = 0;

	/* An empty name would remove the sandboxes of all stacks. */
	assert(*stack && !strchr(stack, '/'));
	if (text && text_to_number(text, UINT32_MAX, &uid) &&
	    (users_remove((uid_t)uid, err) < 0 || users_remove(builder_of((uid_t)uid), err) < 0))
		return -1;
	return image_roots_prune(stack, NULL, err) < 0 ? -1 : tree_remove(directory, err);
}

static void add_bind(struct definition *definition, const char *key, const char *stack,
		     const char *name, const char *target)
{
	definition_add(definition, key, SANDBOX_DIRECTORY "/%s/%s:%s:norbind", stack, name, target);
}

static void confine(const struct record *record, const char *own_slice,
		    struct definition *definition)
{
	const char *parent = record->release->spec->parent;
	owned(char) slice = unit_name_of_slice(record->name, parent);
	owned(char) network = unit_name_of_network(record->name, parent);

	definition_add(definition, "Slice", "%s", own_slice ? own_slice : slice);
	if (record->release->spec->ttl_s)
		definition_add(definition, "OOMScoreAdjust", "%d", TEMPORARY_OOM_SCORE);
	definition_add(definition, "Requires", "%s", network);
	definition_add(definition, "After", "%s", network);
	definition_add(definition, "JoinsNamespaceOf", "%s", network);
	/* Left alone, systemd would mount the host's. */
	add_bind(definition, BIND_ROOT_OWNED, record->name, ROOT "/sys", "/sys");
}

static void enter_skeleton(const struct record *record, struct definition *definition)
{
	owned(char) root = sandbox_path(record->name, ROOT);

	root_enter(root, definition);
	/* Left alone, systemd would mount an empty /run here. */
	add_bind(definition, "BindReadOnlyPaths", record->name, ROOT "/run", "/run");
}

void sandbox_confine(const struct record *record, struct definition *definition)
{
	confine(record, NULL, definition);
	enter_skeleton(record, definition);
}

static bool has_source(const struct sandbox_command *command)
{
	return release_source_id(command->record->release, command->service) != NULL;
}

static int add_source(const struct host *host, const struct sandbox_command *command,
		      struct definition *definition, struct error *err)
{
	const struct record *record = command->record;
	owned(char) data = layout_stack_path(host_data_dir(host), record->incarnation, "");
	const char *below = text_after(command->source, data);

	if (!below || below[strspn(below, PLAIN_CHARACTERS)] != '\0')
		return error_set(err, FAULT_TRANSIENT, "'%s' is not one of the stack's sources",
				 command->source);

	owned(char) name = text_format(DATA_LINK "/%s", below);
	owned(char) path = host_path(host, command->source);

	if (service_build(record->release->spec, command->service) && !file_exists(path))
		return error_set(err, FAULT_MISSING, "there is no /src until the build has passed");
	add_bind(definition, "BindPaths", record->name, name, "/src");
	return 0;
}

static void add_identity_and_data(const struct record *record, bool isolated,
				  struct definition *definition)
{
	owned(char) user = user_name_of(record->uid);

	definition_add(definition, "User", "%s", user);
	/* The kernel lets one process inspect another only if their groups are the same too. */
	if (isolated)
		definition_add(definition, "Group", NOBODY_GROUP);
	add_bind(definition, "BindPaths", record->name, DATA_LINK "/" STACK_STATE, "/state");
	add_bind(definition, "BindPaths", record->name,
		 isolated ? DATA_LINK "/" STACK_TURN_TMP : DATA_LINK "/" STACK_TMP, "/tmp");
	add_bind(definition, BIND_ROOT_OWNED, record->name, HELPERS_LINK, LAUNCH_HELPERS);
	if (record->release->spec->control)
		add_bind(definition, "BindReadOnlyPaths", record->name, CONTROL_LINK,
			 API_ACCESS_DIRECTORY);
}

static void add_hosts_files(const struct host *host, const struct record *record,
			    struct definition *definition)
{
	enter_skeleton(record, definition);
	add_bind(definition, "BindPaths", record->name, DATA_LINK "/" STACK_HOME, ROOT_HOME);
	shared_etc_bind(host, definition);
}

static int add_image(const struct host *host, const struct sandbox_command *command,
		     struct image *image, struct definition *definition, struct error *err)
{
	const struct record *record = command->record;
	owned(char) data_dir = host_path(host, host_data_dir(host));

	if (image_load(data_dir, record, command->service, image, err) < 0 ||
	    image_root_enter(host, record, command->service, command->replica, definition, err) < 0)
		return -1;
	add_bind(definition, "BindReadOnlyPaths", record->name, ROOT, LAUNCH_SKELETON);
	return 0;
}

static char *working_directory(const struct sandbox_command *command, const struct image *image)
{
	const struct service *service = command->service;
	const char *workdir = service ? service->workdir : NULL;
	bool store = service && service->type == SERVICE_STORE;
	const char *base = has_source(command) ? "/src" : store ? "/state" : ROOT_HOME;

	if (!workdir && image && image->workdir)
		return text_copy(image->workdir);
	if (!workdir)
		return text_copy(image && !has_source(command) ? "/" : base);
	return workdir[0] == '/' ? text_copy(workdir) : text_format("%s/%s", base, workdir);
}

static char *launch_path(const struct host *host, const char *stack, const char *unit)
{
	owned(char) inside = text_format(SANDBOX_DIRECTORY "/%s/" ROOT LAUNCH_FILES "/%s", stack,
					 unit);

	return host_path(host, inside);
}

int sandbox_write_launch(const char *path, uid_t user, struct launch *launch, struct error *err)
{
	const struct file_options secret = { .mode = 0400, .owner = user };
	scoped(buffer) bytes = { 0 };
	struct stat network;

	assert(user != 0);
	/*
	 * Paddock is in the manager's network namespace, so its own tells the launcher which one to
	 * refuse.
	 */
	if (stat("/proc/self/ns/net", &network) < 0)
		return error_errno(err, "this kernel has no network namespaces");
	launch->host_network = network.st_ino;
	launch_encode(launch, &bytes);
	return file_replace(path, bytes.data, bytes.size, secret, err);
}

static int write_launch(const struct host *host, const char *unit,
			const struct sandbox_command *command, const struct image *image,
			struct error *err)
{
	owned(char) path = launch_path(host, command->record->name, unit);
	scoped(launch) launch = { .directory = working_directory(command, image) };

	strings_extend(&launch.argv, command->argv);
	if (image && launch.argv.count == 0)
		image_command(image, command->service, &launch.argv);
	if (environment_build(host, command, image, &launch.env, err) < 0)
		return -1;
	return sandbox_write_launch(path, command->record->uid, &launch, err);
}

int sandbox_add_command(const struct host *host, const char *unit,
			const struct sandbox_command *command, struct definition *definition,
			struct error *err)
{
	const struct record *record = command->record;
	bool has_image = command->service && command->service->image;
	scoped(image) image = { 0 };

	confine(record, command->slice, definition);
	if (!has_image)
		add_hosts_files(host, record, definition);
	else if (add_image(host, command, &image, definition, err) < 0)
		return -1;
	add_identity_and_data(record, command->isolated, definition);
	if (has_source(command) && add_source(host, command, definition, err) < 0)
		return -1;
	if (command->label)
		definition_add(definition, "SyslogIdentifier", "%s:%s", record->incarnation,
			       command->label);
	return write_launch(host, unit, command, has_image ? &image : NULL, err);
}

int sandbox_remove_command(const struct host *host, const char *stack, const char *unit,
			   struct error *err)
{
	owned(char) path = launch_path(host, stack, unit);

	return file_remove(path, err);
}

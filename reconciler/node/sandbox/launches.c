#include "node/sandbox/launches.h"

#include "base/file.h"
#include "base/text.h"
#include "base/user_ids.h"
#include "model/layout.h"
#include "node/image/pinned.h"
#include "node/sandbox/api_access.h"
#include "node/sandbox/arguments.h"
#include "node/sandbox/checkout_view.h"
#include "node/sandbox/environment.h"
#include "node/sandbox/filter.h"
#include "node/sandbox/image_root.h"
#include "node/sandbox/root.h"
#include "node/sandbox/shared_etc.h"
#include "spec/stack/build.h"
#include "spec/stack/image.h"

/* When memory runs out, a build goes first, and a temporary stack before a lasting one. */
enum { BUILD_OOM_SCORE = 1000, TEMPORARY_OOM_SCORE = 800 };

int launch_oom_score(const struct record *record, enum holder_kind kind)
{
	if (kind == HOLDER_BUILD)
		return BUILD_OOM_SCORE;
	return record->release->spec->ttl_s ? TEMPORARY_OOM_SCORE : 0;
}

void launch_begin(const struct record *record, enum holder_kind kind, struct launch *launch)
{
	/* A build never has ptrace, since its result may also serve a lasting stack. */
	bool debuggers = record->release->spec->ttl_s && kind != HOLDER_BUILD;

	launch->holder = holder_pid_file(record->name, kind);
	launch->skeleton = holder_skeleton(record->name, kind);
	launch->filter = text_copy(debuggers ? FILTER_FOR_DEBUGGERS : FILTER_PLAIN);
	launch->user = kind == HOLDER_BUILD ? builder_of(record->uid) : record->uid;
	launch_add_mount(launch, HOST_HELPER_DIRECTORY, LAUNCH_HELPERS, LAUNCH_READ_ONLY);
}

int launch_add_hosts_files(const struct host *host, const struct strings *etc,
			   struct launch *launch, struct error *err)
{
	owned(char) skeleton = host_path(host, launch->skeleton);

	launch_add_mount(launch, "/usr", "/usr", LAUNCH_READ_ONLY | LAUNCH_RECURSIVE);
	return shared_etc_add(skeleton, etc, launch, err);
}

void launch_add_data(const struct host *host, const struct record *record, const char *name,
		     const char *target, struct launch *launch)
{
	owned(char) source = layout_stack_path(host_data_dir(host), record->incarnation, name);

	launch_add_mount(launch, source, target, 0);
}

static bool has_source(const struct sandbox_command *command)
{
	return service_sees_source(command->record->release->spec, command->service);
}

static int add_source(const struct host *host, const struct sandbox_command *command,
		      struct launch *launch, struct error *err)
{
	const struct record *record = command->record;
	owned(char) data = layout_stack_path(host_data_dir(host), record->incarnation, "");
	owned(char) path = host_path(host, command->source);

	if (!text_after(command->source, data))
		return error_set(err, FAULT_TRANSIENT, "'%s' is not one of the stack's sources",
				 command->source);
	if (record->release->terms.checkout)
		return checkout_view_add_source(host, command, launch, err);
	if (service_build(record->release->spec, command->service) && !file_exists(path))
		return error_set(err, FAULT_MISSING, "there is no /src until the build has passed");
	launch_add_mount(launch, command->source, "/src", 0);
	return 0;
}

static int add_image(const struct host *host, const struct sandbox_command *command,
		     struct image *image, struct launch *launch, struct error *err)
{
	const struct record *record = command->record;
	owned(char) data_dir = host_path(host, host_data_dir(host));
	owned(char) sys = text_format("%s/sys", launch->skeleton);

	if (image_load(data_dir, record, command->service, image, err) < 0)
		return -1;
	launch_add_mount(launch, launch->skeleton, LAUNCH_SKELETON, LAUNCH_READ_ONLY);
	launch_add_mount(launch, sys, "/sys", LAUNCH_READ_ONLY);
	return image_root_find(host, record, command->service, command->replica, &launch->image,
			       err);
}

static void add_stacks_files(const struct host *host, const struct sandbox_command *command,
			     struct launch *launch)
{
	const struct record *record = command->record;
	owned(char) control = layout_path(host_data_dir(host), LAYOUT_CONTROL);

	launch_add_data(host, record, STACK_STATE, "/state", launch);
	if (!service_mounts_in(command->service, "/tmp"))
		launch_add_data(host, record, command->isolated ? STACK_TURN_TMP : STACK_TMP,
				"/tmp", launch);
	if (!launch->image)
		launch_add_data(host, record, STACK_HOME, ROOT_HOME, launch);
	if (record->release->spec->control)
		launch_add_mount(launch, control, API_ACCESS_DIRECTORY, LAUNCH_READ_ONLY);
}

static char *working_directory(const struct sandbox_command *command, const struct image *image)
{
	const struct service *service = command->service;
	const char *workdir = service ? service->workdir : NULL;
	bool store = service && service->type == SERVICE_STORE;
	bool has_src = has_source(command) || service_mounts_in(service, "/src");
	const char *base = has_src ? "/src" : store ? "/state" : ROOT_HOME;

	if (service_has_dockerfile(service))
		base = image && image->workdir ? image->workdir : "";
	if (!workdir && image && image->workdir)
		return text_copy(image->workdir);
	if (!workdir)
		return text_copy(image && !has_source(command) ? "/" : base);
	return workdir[0] == '/' ? text_copy(workdir) : text_format("%s/%s", base, workdir);
}

/* Whoever is lent the stack's subordinate ids could signal and inspect its processes. */
int launch_allow_root(uid_t user, struct launch *launch, struct error *err)
{
	uid_t first = subordinate_range_of(user);

	if (ids_are_lent(first, SUBORDINATE_IDS))
		return error_set(
			err, FAULT_INPUT,
			"cannot run as root: the host's /etc/subuid or /etc/subgid lends ids from %u to %u",
			first, first + SUBORDINATE_IDS - 1);
	launch->flags |= LAUNCH_AS_ROOT;
	return 0;
}

int launch_describe(const struct host *host, const struct sandbox_command *command,
		    struct launch *launch, struct error *err)
{
	const struct record *record = command->record;
	scoped(image) loaded = { 0 };
	struct image *image = command->service && service_has_image(command->service) ? &loaded :
											NULL;

	launch_begin(record, command->isolated ? HOLDER_TURN : HOLDER_STACK, launch);
	if ((image ? add_image(host, command, image, launch, err) :
		     launch_add_hosts_files(host, &record->release->spec->etc, launch, err)) < 0 ||
	    (has_source(command) && add_source(host, command, launch, err) < 0) ||
	    (command_is_root(command) && launch_allow_root(record->uid, launch, err) < 0))
		return -1;
	add_stacks_files(host, command, launch);
	launch->directory = working_directory(command, image);
	if (command->cwd)
		text_move(&launch->directory,
			  *command->cwd == '/' ?
				  text_copy(command->cwd) :
				  text_format("%s/%s", launch->directory, command->cwd));
	strings_extend(&launch->argv, command->argv);
	if (image && launch->argv.count == 0)
		image_command(image, command->service, &launch->argv);
	if (environment_build(host, command, image, &launch->env, err) < 0)
		return -1;
	if (record->release->terms.checkout && !image)
		checkout_view_add(host, command, launch);
	arguments_choose_shell(launch);
	return 0;
}

#include "node/services/build_sandbox.h"

#include "base/builder.h"
#include "base/failpoint.h"
#include "base/file.h"
#include "base/launch.h"
#include "base/text.h"
#include "base/tree.h"
#include "model/layout.h"
#include "node/caps/slices.h"
#include "node/image/unpack.h"
#include "node/network/egress.h"
#include "node/sandbox/environment.h"
#include "node/sandbox/filter.h"
#include "node/sandbox/launches.h"
#include "node/sandbox/root.h"
#include "node/storage/workspace.h"
#include "node/systemd/users.h"
#include "spec/stack/build.h"
#include "spec/stack/env.h"

/* The holder outlasts the build's timeout by this much, and then ends whatever is left. */
enum { MARGIN_S = 60 };

#define BUILDER (LAUNCH_HELPERS "/paddock-builder")

static int make_root(const struct record *record, struct error *err)
{
	struct stack no_services = { 0 };
	struct release no_commit = { .spec = &no_services };
	const struct record nobody = { .uid = builder_of(record->uid), .release = &no_commit };
	owned(char) root = holder_skeleton(record->name, HOLDER_BUILD);
	owned(char) bases = text_format("%s" BUILDER_BASES, root);
	owned(char) expiry = text_format("%s" LAUNCH_EXPIRY, root);
	owned(char) moment = text_format("%lld\n", (long long)record->expires);

	if (root_build(root, &nobody, err) < 0 || directory_make(bases, 0755, err) < 0)
		return -1;
	return record->expires ?
		       file_replace_text(expiry, moment, (struct file_options){ 0 }, err) :
		       0;
}

static void add_secrets(const struct pairs *secrets, struct launch *launch)
{
	list_each (secret, secrets)
		strings_addf(&launch->env, BUILDER_SECRET "%s=%s", secret->key, secret->value);
}

static void describe_command(const struct build *build, const struct pairs *secrets,
			     struct launch *launch)
{
	if (secrets->count > 0)
		strings_add_many(&launch->argv, BUILDER, "run");
	strings_extend(&launch->argv, &build->command.argv);
	environment_of_build(build, secrets, &launch->env);
	add_secrets(secrets, launch);
}

static void describe_recipe(const char *verb, const struct dockerfile *dockerfile,
			    struct launch *launch)
{
	strings_add_many(&launch->argv, BUILDER, verb, dockerfile->file,
			 dockerfile->context ? dockerfile->context : ".",
			 dockerfile->target ? dockerfile->target : "");
	list_each (arg, &dockerfile->args) {
		owned(char) value = env_expand(arg->value, NULL);

		strings_addf(&launch->argv, "%s=%s", arg->key, value);
	}
}

static int describe_image(const struct host *host, const struct build_request *request,
			  const struct build *build, struct launch *launch, struct error *err)
{
	const struct record *record = request->record;
	owned(char) bases = layout_stack_path(host_data_dir(host), record->incarnation,
					      WORKSPACE_BASES);

	describe_recipe("image", &request->service->dockerfile, launch);
	environment_of_build(&(struct build){ .egress = build->egress }, &(struct pairs){ 0 },
			     &launch->env);
	/* buildah looks up the user that root is outside the namespace. */
	strings_addf(&launch->env, "_CONTAINERS_ROOTLESS_UID=%u", (unsigned)launch->user);
	add_secrets(request->secrets, launch);
	launch_add_mount(launch, bases, BUILDER_BASES, LAUNCH_READ_ONLY);
	launch_add_data(host, record, WORKSPACE_LAYOUT, BUILDER_OUTPUT, launch);
	text_set(&launch->filter, FILTER_FOR_MOUNTS);
	launch->flags |= LAUNCH_MOUNTS;
	return launch_allow_root(launch->user, launch, err);
}

static void describe_unpacking(const struct host *host, const struct record *record,
			       struct launch *launch)
{
	strings_add_many(&launch->argv, "/bin/sh", "-c", unpack_script);
	environment_of_build(&(struct build){ 0 }, &(struct pairs){ 0 }, &launch->env);
	launch_add_data(host, record, WORKSPACE_IMAGE, BUILDER_OUTPUT, launch);
	text_set(&launch->directory, BUILDER_OUTPUT);
}

static int describe(const struct host *host, const struct build_request *request,
		    enum build_step step, struct launch *launch, struct error *err)
{
	const struct record *record = request->record;
	const struct build *build = build_settings(record->release->spec, request->service);

	launch_begin(record, HOLDER_BUILD, launch);
	launch_add_data(host, record, WORKSPACE_SOURCE, "/src", launch);
	launch_add_data(host, record, WORKSPACE_TMP, "/tmp", launch);
	launch_add_data(host, record, WORKSPACE_HOME, ROOT_HOME, launch);
	launch->directory = text_copy("/src");
	switch (step) {
	case BUILD_STEP_COMMAND:
		describe_command(build, request->secrets, launch);
		return launch_add_hosts_files(host, &record->release->spec->etc, launch, err);
	case BUILD_STEP_BASES:
		describe_recipe("bases", &request->service->dockerfile, launch);
		break;
	case BUILD_STEP_IMAGE:
		if (describe_image(host, request, build, launch, err) < 0)
			return -1;
		break;
	case BUILD_STEP_UNPACK:
		describe_unpacking(host, record, launch);
		break;
	}
	return launch_add_hosts_files(host, &(struct strings){ 0 }, launch, err);
}

int build_sandbox_start(struct host *host, const struct build_request *request,
			enum build_step step, struct task **out, struct error *err)
{
	const struct record *record = request->record;
	const struct build *build = build_settings(record->release->spec, request->service);
	const struct task_request task = { record, .label = request->label,
					   .timeout_s = build->timeout_s };
	scoped(launch) launch = { 0 };

	if (users_add(builder_of(record->uid), record->name, err) < 0 ||
	    make_root(record, err) < 0 ||
	    holder_start(host, record, HOLDER_BUILD, build->timeout_s + MARGIN_S, err) < 0 ||
	    holder_await(host, record->name, HOLDER_BUILD, err) < 0 ||
	    ((step == BUILD_STEP_COMMAND || step == BUILD_STEP_IMAGE) &&
	     egress_provide(host, record, HOLDER_BUILD, &build->egress, err) < 0) ||
	    describe(host, request, step, &launch, err) < 0)
		return -1;
	failpoint("build.workshop-opened");
	return task_start_launch(host, &task, HOLDER_BUILD, &launch, out, err);
}

int build_sandbox_remove(struct host *host, const struct record *record, struct error *err)
{
	owned(char) slice = holder_slice(record, HOLDER_BUILD);
	owned(char) root = holder_skeleton(record->name, HOLDER_BUILD);

	if (holder_remove(host, record->name, HOLDER_BUILD, err) < 0 ||
	    egress_provide(host, record, HOLDER_BUILD, &(struct strings){ 0 }, err) < 0 ||
	    slices_remove(host, slice, err) < 0 || tree_remove(root, err) < 0 ||
	    users_remove(builder_of(record->uid), err) < 0)
		return -1;
	failpoint("build.workshop-closed");
	return 0;
}

#include "node/services/build_sandbox.h"

#include "base/failpoint.h"
#include "base/file.h"
#include "base/launch.h"
#include "base/text.h"
#include "base/tree.h"
#include "model/layout.h"
#include "node/caps/slices.h"
#include "node/network/egress.h"
#include "node/sandbox/environment.h"
#include "node/sandbox/launches.h"
#include "node/sandbox/root.h"
#include "node/systemd/users.h"
#include "spec/stack/build.h"

/* The holder outlasts the build's timeout by this much, and then ends whatever is left. */
enum { MARGIN_S = 60 };

static int make_root(const struct record *record, struct error *err)
{
	struct stack no_services = { 0 };
	struct release no_commit = { .spec = &no_services };
	const struct record nobody = { .uid = builder_of(record->uid), .release = &no_commit };
	owned(char) root = holder_skeleton(record->name, HOLDER_BUILD);
	owned(char) expiry = text_format("%s" LAUNCH_EXPIRY, root);
	owned(char) moment = text_format("%lld\n", (long long)record->expires);

	if (root_build(root, &nobody, err) < 0)
		return -1;
	return record->expires ?
		       file_replace_text(expiry, moment, (struct file_options){ 0 }, err) :
		       0;
}

static int describe(const struct host *host, const struct record *record, const struct build *build,
		    struct launch *launch, struct error *err)
{
	launch_begin(record, HOLDER_BUILD, launch);
	launch_add_data(host, record, WORKSPACE_SOURCE, "/src", launch);
	launch_add_data(host, record, WORKSPACE_TMP, "/tmp", launch);
	launch_add_data(host, record, WORKSPACE_HOME, ROOT_HOME, launch);
	launch->directory = text_copy("/src");
	strings_extend(&launch->argv, &build->command.argv);
	environment_of_build(build, &launch->env);
	return launch_add_hosts_files(host, record, launch, err);
}

int build_sandbox_start(struct host *host, const struct record *record,
			const struct service *service, const char *label, struct task **out,
			struct error *err)
{
	const struct build *build = service_build(record->release->spec, service);
	const struct task_request request = { record, .label = label,
					      .timeout_s = build->timeout_s };
	scoped(launch) launch = { 0 };

	if (users_add(builder_of(record->uid), record->name, err) < 0 ||
	    make_root(record, err) < 0 ||
	    holder_start(host, record, HOLDER_BUILD, build->timeout_s + MARGIN_S, err) < 0 ||
	    holder_await(host, record->name, HOLDER_BUILD, err) < 0 ||
	    egress_provide(host, record, HOLDER_BUILD, &build->egress, err) < 0 ||
	    describe(host, record, build, &launch, err) < 0)
		return -1;
	failpoint("build.workshop-opened");
	return task_start_launch(host, &request, HOLDER_BUILD, &launch, out, err);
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

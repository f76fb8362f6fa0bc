#include "node/services/build_sandbox.h"

#include "base/failpoint.h"
#include "base/file.h"
#include "base/launch.h"
#include "base/random.h"
#include "base/text.h"
#include "base/tree.h"
#include "model/layout.h"
#include "node/caps/slices.h"
#include "node/network/egress.h"
#include "node/sandbox/environment.h"
#include "node/sandbox/root.h"
#include "node/sandbox/sandbox.h"
#include "node/sandbox/shared_etc.h"
#include "node/systemd/unit_name.h"
#include "node/systemd/users.h"
#include "spec/stack/build.h"

/* Within the stack's sandbox, and thus removed with it. */
#define ROOT SANDBOX_DIRECTORY "/%s/workshop"
#define DATA SANDBOX_DIRECTORY "/%s/data/"

/*
 * If a build and the running services do not fit in memory together, the OOM killer picks the
 * build.
 */
enum { OOM_SCORE = 1000 };

static char *network_of(const struct record *record)
{
	return unit_name_of_build_network(record->name, record->release->spec->parent);
}

static int provide_egress(struct host *host, const struct record *record,
			  const struct strings *allowed, struct error *err)
{
	owned(char) network = network_of(record);

	return egress_provide(host, record, &(struct egress){ KIND_BUILD, network, allowed }, err);
}

static int make_root(const struct record *record, struct error *err)
{
	struct stack no_services = { 0 };
	struct release no_commit = { .spec = &no_services };
	const struct record nobody = { .uid = builder_of(record->uid), .release = &no_commit };
	owned(char) root = text_format(ROOT, record->name);
	owned(char) expiry = text_format("%s" LAUNCH_EXPIRY, root);
	owned(char) moment = text_format("%lld\n", (long long)record->expires);

	if (root_build(root, &nobody, err) < 0)
		return -1;
	return record->expires ?
		       file_replace_text(expiry, moment, (struct file_options){ 0 }, err) :
		       0;
}

static int start_network(struct host *host, const struct record *record, struct error *err)
{
	owned(char) network = network_of(record);
	bool active = false;

	if (unit_start(host, network, err) < 0 || unit_await_start(host, network, &active, err) < 0)
		return -1;
	return active ? 0 :
			error_set(err, FAULT_TRANSIENT, "cannot make its network: %s failed",
				  network);
}

static int write_launch(const struct record *record, const struct build *build, const char *unit,
			struct error *err)
{
	owned(char) path = text_format(ROOT LAUNCH_FILES "/%s", record->name, unit);
	scoped(launch) launch = { .directory = text_copy("/src") };

	strings_extend(&launch.argv, &build->command.argv);
	environment_of_build(build, &launch.env);
	return sandbox_write_launch(path, builder_of(record->uid), &launch, err);
}

static void define_files(const struct host *host, const char *stack, struct definition *definition)
{
	owned(char) root = text_format(ROOT, stack);

	root_enter(root, definition);
	/* Left alone, systemd would mount an empty /run here, and the host's /sys. */
	definition_add(definition, "BindReadOnlyPaths", ROOT "/run:/run:norbind", stack);
	definition_add(definition, "BindReadOnlyPaths", ROOT "/sys:/sys:norbind", stack);
	definition_add(definition, "BindReadOnlyPaths", "%s:" LAUNCH_HELPERS ":norbind",
		       host_helper_directory(host));
	definition_add(definition, "BindPaths", DATA WORKSPACE_SOURCE ":/src:norbind", stack);
	definition_add(definition, "BindPaths", DATA WORKSPACE_TMP ":/tmp:norbind", stack);
	definition_add(definition, "BindPaths", DATA WORKSPACE_HOME ":" ROOT_HOME ":norbind",
		       stack);
	shared_etc_bind(host, definition);
}

static void define_process(const struct record *record, const char *label,
			   struct definition *definition)
{
	owned(char) slice = unit_name_of_build_slice(record->name, record->release->spec->parent);
	owned(char) network = network_of(record);
	/* As the stack's user it could read the services' files and secrets through /proc. */
	owned(char) user = user_name_of(builder_of(record->uid));

	definition_add(definition, "Description", "Paddock build in %s", record->name);
	definition_add(definition, "User", "%s", user);
	definition_add(definition, "Slice", "%s", slice);
	definition_add(definition, "OOMScoreAdjust", "%d", OOM_SCORE);
	definition_add(definition, "Requires", "%s", network);
	definition_add(definition, "After", "%s", network);
	definition_add(definition, "JoinsNamespaceOf", "%s", network);
	definition_add(definition, "SyslogIdentifier", "%s:%s", record->incarnation, label);
}

int build_sandbox_start(struct host *host, const struct record *record,
			const struct service *service, const char *label, struct task **out,
			struct error *err)
{
	const struct build *build = service_build(record->release->spec, service);
	owned(char) id = random_hex(6);
	owned(char) unit = unit_name_of_kind(KIND_BUILD, record->name, id);
	scoped(definition) definition = { 0 };

	if (users_add(builder_of(record->uid), record->name, err) < 0 ||
	    make_root(record, err) < 0 || start_network(host, record, err) < 0 ||
	    provide_egress(host, record, &build->egress, err) < 0 ||
	    write_launch(record, build, unit, err) < 0)
		return -1;
	failpoint("build.workshop-opened");
	define_files(host, record->name, &definition);
	define_process(record, label, &definition);
	return task_start_defined(host, record->name, unit, &definition, build->timeout_s, out,
				  err);
}

int build_sandbox_remove(struct host *host, const struct record *record, struct error *err)
{
	owned(char) builds = unit_name_of_kind(KIND_BUILD, record->name, "*");
	owned(char) slice = unit_name_of_build_slice(record->name, record->release->spec->parent);
	owned(char) network = network_of(record);
	owned(char) root = text_format(ROOT, record->name);

	if (units_stop_matching(host, builds, err) < 0 ||
	    provide_egress(host, record, &(struct strings){ 0 }, err) < 0 ||
	    units_stop_matching(host, network, err) < 0 || slices_remove(host, slice, err) < 0 ||
	    tree_remove(root, err) < 0 || users_remove(builder_of(record->uid), err) < 0)
		return -1;
	failpoint("build.workshop-closed");
	return 0;
}

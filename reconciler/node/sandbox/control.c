#include "node/sandbox/control.h"

#include "base/file.h"
#include "base/launch.h"
#include "base/text.h"
#include "node/systemd/bundle.h"
#include "worker/programs.h"

/* Below the helpers, which every sandbox has, and which can always be executed. */
#define PROGRAMS "bin"

enum { PROGRAM_MAX = 256 << 20 };

int control_prepare(const struct host *host, const char *root, struct error *err)
{
	owned(char) mount_point = text_format("%s" CONTROL_DIRECTORY, root);
	scoped(bundle) bundle = { 0 };
	struct bundle_file *program = list_add(&bundle);
	const char *path = program_cli_path(err);

	program->name = text_copy(PROGRAMS "/paddock");
	if (!path || file_read(path, PROGRAM_MAX, &program->contents, err) < 0 ||
	    bundle_install(&bundle, host_helper_directory(host), 0755, err) < 0)
		return -1;
	return directory_make(mount_point, 0755, err);
}

void control_environment(const struct record *record, struct pairs *env)
{
	if (!record->release->spec->control)
		return;
	pairs_setf(env, "PATH", LAUNCH_HELPERS "/" PROGRAMS ":%s", pairs_get(env, "PATH"));
	pairs_set(env, "PADDOCK_DATA_DIR", CONTROL_DIRECTORY);
}

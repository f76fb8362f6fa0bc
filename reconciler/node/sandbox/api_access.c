#include "node/sandbox/api_access.h"

#include "base/file.h"
#include "base/launch.h"
#include "base/text.h"
#include "node/systemd/assets.h"
#include "node/systemd/paths.h"
#include "worker/programs.h"

/* Below the helpers, which every sandbox has, and which can always be executed. */
#define PROGRAMS "bin"

enum { PROGRAM_MAX = 256 << 20 };

int api_access_prepare(const char *root, struct error *err)
{
	owned(char) mount_point = text_format("%s" API_ACCESS_DIRECTORY, root);
	scoped(assets) assets = { 0 };
	struct asset *program = list_add(&assets);
	const char *path = program_cli_path(err);

	program->name = text_copy(PROGRAMS "/paddock");
	if (!path || file_read(path, PROGRAM_MAX, &program->contents, err) < 0 ||
	    assets_install(&assets, HOST_HELPER_DIRECTORY, 0755, err) < 0)
		return -1;
	return directory_make(mount_point, 0755, err);
}

void api_access_environment(const struct record *record, struct pairs *env)
{
	if (!record->release->spec->control)
		return;
	pairs_setf(env, "PATH", LAUNCH_HELPERS "/" PROGRAMS ":%s", pairs_get(env, "PATH"));
	pairs_set(env, "PADDOCK_DATA_DIR", API_ACCESS_DIRECTORY);
}

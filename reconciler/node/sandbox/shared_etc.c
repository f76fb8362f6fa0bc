#include "node/sandbox/shared_etc.h"

#include <glob.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"

/* Only these public directories are shared, so that the rest of the host's /etc stays hidden. */
#define SHARED "/etc/{alternatives,chromium.d,fonts,java-*-openjdk,ssl/certs}"

static int add_directory(const char *skeleton, const char *path, struct launch *launch,
			 struct error *err)
{
	owned(char) point = text_format("%s%s", skeleton, path);

	/* The host may lose it later, which must not keep a service from being restarted. */
	launch_add_mount(launch, path, path, LAUNCH_READ_ONLY | LAUNCH_OPTIONAL);
	return file_exists(point) ? 0 : directory_make(point, 0755, err);
}

int shared_etc_add(const char *skeleton, const struct strings *granted, struct launch *launch,
		   struct error *err)
{
	scoped(strings) paths = { 0 };
	glob_t found = { 0 };
	struct stat status;

	if (glob(SHARED, GLOB_BRACE | GLOB_ONLYDIR, NULL, &found) == 0)
		strings_add_array(&paths, (const char *const *)found.gl_pathv);
	globfree(&found);
	list_each (name, granted) {
		owned(char) path = text_format("/etc/%s", *name);

		if (stat(path, &status) < 0 || !S_ISDIR(status.st_mode))
			return error_set(err, FAULT_INPUT,
					 "'etc' lists '%s', but the host has no directory '%s'",
					 *name, path);
		strings_add(&paths, path);
	}
	list_each (path, &paths)
		if (add_directory(skeleton, *path, launch, err) < 0)
			return -1;
	return 0;
}

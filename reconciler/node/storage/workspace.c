#include "node/storage/workspace.h"

#include <unistd.h>

#include "base/builder.h"
#include "base/failpoint.h"
#include "base/file.h"
#include "base/text.h"
#include "base/tree.h"
#include "model/layout.h"
#include "node/storage/build_cache.h"
#include "node/storage/build_keys.h"
#include "node/storage/file_disk.h"
#include "node/storage/mount_point.h"
#include "node/storage/storage.h"
#include "spec/stack/build.h"

static int make_scratch(const char *data_dir, const struct record *record, const char *name,
			struct error *err)
{
	owned(char) path = layout_stack_path(data_dir, record->incarnation, name);
	uid_t builder = builder_of(record->uid);

	if (directory_make(path, 0700, err) < 0)
		return -1;
	if (chown(path, builder, builder) < 0)
		return error_errno(err, "cannot give '%s' to user %u", path, builder);
	return 0;
}

/* A stack without a parent may have the name of a removed one, whose cache it must not see. */
static char *choose_cache(const struct order *order, const struct service *service)
{
	const struct release *release = order->record->release;
	owned(char) own = build_cache_key(release, service, MAKER_OWN);

	if (!release->spec->parent || build_cache_bytes(order, own) > 0)
		return take(own);
	return build_cache_key(release, service, MAKER_LASTING);
}

/* The cache comes on top of the cap, so that it leaves no build less room than the first had. */
static int64_t size_of_disk(const struct order *order, const char *cache)
{
	int64_t cap = order->record->release->spec->capacity.disk_bytes;

	return cap ? cap + build_cache_bytes(order, cache) : 0;
}

static int make_home(const struct order *order, const char *cache, struct error *err)
{
	const struct record *record = order->record;
	owned(char) home = layout_stack_path(order->data_dir, record->incarnation, WORKSPACE_HOME);

	if (directory_make(home, 0700, err) < 0)
		return -1;
	build_cache_restore(order, cache, home, builder_of(record->uid));
	return make_scratch(order->data_dir, record, WORKSPACE_HOME, err);
}

static int make_image_directories(const char *data_dir, const struct record *record,
				  struct error *err)
{
	owned(char) bases = layout_stack_path(data_dir, record->incarnation, WORKSPACE_BASES);

	if (directory_make(bases, 0755, err) < 0 ||
	    make_scratch(data_dir, record, WORKSPACE_IMAGE, err) < 0)
		return -1;
	return make_scratch(data_dir, record, WORKSPACE_LAYOUT, err);
}

int workspace_make(const struct order *order, const struct service *service, struct error *err)
{
	const char *data_dir = order->data_dir;
	const struct record *record = order->record;
	owned(char) top = layout_stack_path(data_dir, record->incarnation, STACK_WORKSPACE);
	owned(char) source = layout_stack_path(data_dir, record->incarnation, WORKSPACE_SOURCE);
	owned(char) cache = choose_cache(order, service);

	if (directory_make(top, 0700, err) < 0 ||
	    file_disk_open(top, size_of_disk(order, cache), err) < 0 ||
	    make_scratch(data_dir, record, WORKSPACE_TMP, err) < 0 ||
	    directory_make(source, 0700, err) < 0 ||
	    storage_check_out(data_dir, record->release, service, source, builder_of(record->uid),
			      err) < 0 ||
	    (service_has_dockerfile(service) &&
	     make_image_directories(data_dir, record, err) < 0) ||
	    make_home(order, cache, err) < 0)
		return -1;
	failpoint("build.workspace-made");
	return 0;
}

void workspace_list_cached(const struct service *service, struct strings *paths)
{
	if (service_has_dockerfile(service))
		strings_add(paths, BUILDER_LAYERS);
	else
		strings_add_many(paths, ".cache", ".cargo/git", ".cargo/registry", ".gradle/caches",
				 ".local/share/pnpm/store", ".m2/repository", ".npm/_cacache",
				 ".yarn/berry/cache", "go/pkg/mod");
}

void workspace_save_cache(const struct order *order, const struct service *service)
{
	const struct record *record = order->record;
	owned(char) home = layout_stack_path(order->data_dir, record->incarnation, WORKSPACE_HOME);
	owned(char) key = build_cache_key(record->release, service, MAKER_OWN);
	/* The next build's disk is larger by the cache, which must therefore have a bound. */
	int64_t max_bytes = record->release->spec->capacity.disk_bytes / 2;
	scoped(strings) paths = { 0 };

	workspace_list_cached(service, &paths);
	build_cache_save(order, &(struct cache_update){ key, home, &paths, max_bytes });
}

int workspace_empty_home(const char *data_dir, const struct record *record, struct error *err)
{
	owned(char) home = layout_stack_path(data_dir, record->incarnation, WORKSPACE_HOME);

	return tree_remove(home, err) < 0 ? -1 :
					    make_scratch(data_dir, record, WORKSPACE_HOME, err);
}

bool workspace_exists(const char *data_dir, const char *incarnation)
{
	owned(char) top = layout_stack_path(data_dir, incarnation, STACK_WORKSPACE);

	return file_exists(top);
}

int workspace_remove(const char *data_dir, const char *incarnation, struct error *err)
{
	owned(char) top = layout_stack_path(data_dir, incarnation, STACK_WORKSPACE);

	if (!file_exists(top))
		return 0;
	if (mount_point_close(top, err) < 0 || tree_remove(top, err) < 0)
		return -1;
	failpoint("build.workspace-removed");
	return 0;
}

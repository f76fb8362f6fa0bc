#include "node/storage/builds.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "base/failpoint.h"
#include "base/file.h"
#include "base/text.h"
#include "base/tree.h"
#include "model/layout.h"
#include "node/filesystem/tree_copy.h"
#include "node/storage/build_keys.h"
#include "node/storage/missing.h"
#include "spec/stack/build.h"
#include "worker/privileges.h"

/*
 * The path from STACK_BUILT to the entries. It is relative, so that the data directory can be
 * moved.
 */
#define LINK_TO_ENTRIES "../../../" LAYOUT_BUILDS "/"
/* An entry gets this name while it is being removed. */
#define BEING_REMOVED "doomed"

static char *entry_path(const char *data_dir, const char *name)
{
	return text_format("%s/" LAYOUT_BUILDS "/%s", data_dir, name);
}

static bool entry_exists(const char *data_dir, const char *name)
{
	owned(char) path = entry_path(data_dir, name);

	return file_exists(path);
}

static bool is_built(const struct release *release, const struct service *service)
{
	return service_has_dockerfile(service) || service_build(release->spec, service);
}

/* NULL if nothing is built for the service. */
static char *link_path(const char *data_dir, const struct record *record,
		       const struct service *service)
{
	if (!is_built(record->release, service))
		return NULL;

	owned(char) links = layout_stack_path(data_dir, record->incarnation, STACK_BUILT);
	owned(char) name = service_has_dockerfile(service) ?
				   build_image_recipe(record->release, service) :
				   release_copy_name(record->release, service);

	return text_format("%s/%s", links, name);
}

char *builds_tree_path(const char *data_dir, const struct record *record,
		       const struct service *service)
{
	return service_has_dockerfile(service) ? NULL : link_path(data_dir, record, service);
}

char *builds_image_path(const char *data_dir, const struct record *record,
			const struct service *service)
{
	return service_has_dockerfile(service) ? link_path(data_dir, record, service) : NULL;
}

void builds_list_images(const struct release *release, struct strings *names)
{
	list_each (service, &release->spec->services) {
		if (!service_has_dockerfile(service))
			continue;

		owned(char) name = build_image_recipe(release, service);

		strings_add(names, name);
	}
}

bool builds_keep_image(const struct release *earlier, const struct service *service,
		       const struct release *later)
{
	owned(char) name = build_image_recipe(earlier, service);
	scoped(strings) kept = { 0 };

	builds_list_images(later, &kept);
	return strings_contain(&kept, name);
}

bool builds_are_claimed(const char *data_dir, const struct record *record)
{
	owned(char) links = layout_stack_path(data_dir, record->incarnation, STACK_BUILT);

	return file_exists(links);
}

bool builds_have(const char *data_dir, const struct record *record, const struct service *service)
{
	owned(char) path = link_path(data_dir, record, service);

	return !path || access(path, F_OK) == 0;
}

bool builds_have_all(const char *data_dir, const struct record *record)
{
	list_each (service, &record->release->spec->services)
		if (!builds_have(data_dir, record, service))
			return false;
	return builds_have(data_dir, record, NULL);
}

static void add_own_entry(const struct release *release, const struct service *service,
			  struct strings *names)
{
	owned(char) name = is_built(release, service) ?
				   build_result_key(release, service, MAKER_OWN) :
				   NULL;

	if (name)
		strings_add(names, name);
}

static bool is_coming(const char *data_dir, const struct release *waiter,
		      const struct service *service, const struct strings *coming)
{
	if (!is_built(waiter, service))
		return false;

	owned(char) best = build_result_key(waiter, service, MAKER_LASTING);
	owned(char) own = build_result_key(waiter, service, MAKER_OWN);

	return (strings_contain(coming, best) || strings_contain(coming, own)) &&
	       !entry_exists(data_dir, best) && !entry_exists(data_dir, own);
}

bool builds_are_coming(const char *data_dir, const struct release *waiter,
		       const struct release *maker)
{
	scoped(strings) coming = { 0 };

	add_own_entry(maker, NULL, &coming);
	list_each (service, &maker->spec->services)
		add_own_entry(maker, service, &coming);
	if (coming.count == 0)
		return false;
	list_each (service, &waiter->spec->services)
		if (is_coming(data_dir, waiter, service, &coming))
			return true;
	return is_coming(data_dir, waiter, NULL, &coming);
}

/* The lock keeps a new link from being made between the search for links and a removal. */
static int lock_entries(const char *data_dir, int kind, struct error *err)
{
	owned(char) path = layout_path(data_dir, LAYOUT_BUILDS);

	if (directory_make(path, 0700, err) < 0)
		return -1;
	return directory_lock(path, kind, err);
}

int builds_claim(const char *data_dir, const struct record *record, const struct service *service,
		 struct error *err)
{
	owned(char) path = link_path(data_dir, record, service);
	owned(char) links = path_parent(path);
	owned(char) best = build_result_key(record->release, service, MAKER_LASTING);
	owned(char) own = build_result_key(record->release, service, MAKER_OWN);
	owned_fd lock = lock_entries(data_dir, LOCK_SH, err);

	if (lock < 0)
		return -1;

	owned(char) target = text_format(LINK_TO_ENTRIES "%s",
					 entry_exists(data_dir, best) ? best : own);

	/*
	 * If the incarnation's directory is lost, making the directory for links would silently put
	 * an empty one in its place.
	 */
	if (missing_refuse(data_dir, record, err) < 0 || directory_make(links, 0700, err) < 0 ||
	    file_link(path, target, err) < 0)
		return -1;
	failpoint("build.claimed");
	return 0;
}

int builds_store(const char *data_dir, const struct record *record, const struct service *service,
		 const char *tree, struct error *err)
{
	owned(char) name = build_result_key(record->release, service, MAKER_OWN);
	owned(char) path = entry_path(data_dir, name);
	owned(char) aside = layout_stack_path(data_dir, record->incarnation, WORKSPACE_RESULT);
	/* An image has the same owner as one that is pulled. */
	uid_t owner = service_has_dockerfile(service) ? USER_IMAGES : 0;

	if (directory_make(aside, 0700, err) < 0 || tree_copy_whole(tree, aside, owner, err) < 0)
		return -1;
	failpoint("build.copied");
	/* If two stacks built the same entry at once, the first one's stays. */
	if (rename(aside, path) < 0 && errno != ENOTEMPTY && errno != EEXIST)
		return error_errno(err, "cannot create '%s'", path);
	failpoint("build.stored");
	return 0;
}

/* Takes out of `unused` what an incarnation has a link to. */
static int drop_claimed_from(const char *data_dir, const char *incarnation, struct strings *unused,
			     struct error *err)
{
	owned(char) links = layout_stack_path(data_dir, incarnation, STACK_BUILT);
	scoped(strings) names = { 0 };

	if (directory_list(links, &names, err) < 0)
		return -1;
	list_each (name, &names) {
		owned(char) path = text_format("%s/%s", links, *name);
		char target[PATH_MAX] = "";

		if (readlink(path, target, sizeof(target) - 1) < 0 && errno != ENOENT)
			return error_errno(err, "cannot read '%s'", path);
		strings_remove(unused, path_name(target));
	}
	return 0;
}

static int find_unused(const char *data_dir, struct strings *unused, struct error *err)
{
	owned(char) entries = layout_path(data_dir, LAYOUT_BUILDS);
	owned(char) stacks = layout_path(data_dir, LAYOUT_STACKS);
	scoped(strings) incarnations = { 0 };

	if (directory_list(entries, unused, err) < 0 ||
	    (unused->count > 0 && directory_list(stacks, &incarnations, err) < 0))
		return -1;
	list_each (incarnation, &incarnations)
		if (text_is_hex(*incarnation) &&
		    drop_claimed_from(data_dir, *incarnation, unused, err) < 0)
			return -1;
	return 0;
}

static int collect(const char *data_dir, struct error *err)
{
	owned(char) being_removed = entry_path(data_dir, BEING_REMOVED);
	scoped(strings) unused = { 0 };
	owned_fd lock = lock_entries(data_dir, LOCK_EX, err);

	if (lock < 0 || tree_remove(being_removed, err) < 0 ||
	    find_unused(data_dir, &unused, err) < 0)
		return -1;
	list_each (name, &unused) {
		owned(char) path = entry_path(data_dir, *name);

		/*
		 * It is renamed first, so that a later stack cannot take a half-removed entry for a
		 * whole one.
		 */
		if (rename(path, being_removed) < 0 && errno != ENOENT)
			return error_errno(err, "cannot remove '%s'", path);
		failpoint("build.entry-set-aside");
		if (tree_remove(being_removed, err) < 0)
			return -1;
	}
	return 0;
}

int builds_unclaim(const char *data_dir, const char *incarnation, const struct strings *kept,
		   struct error *err)
{
	owned(char) links = layout_stack_path(data_dir, incarnation, STACK_BUILT);
	scoped(strings) names = { 0 };

	/*
	 * The directory goes last, so without it there is nothing to collect, even after a crash.
	 */
	if (!file_exists(links))
		return 0;
	if (directory_list(links, &names, err) < 0)
		return -1;
	list_each (name, &names) {
		owned(char) path = text_format("%s/%s", links, *name);

		if (!strings_contain(kept, *name) && file_remove(path, err) < 0)
			return -1;
	}
	failpoint("build.unclaimed");
	if (collect(data_dir, err) < 0)
		return -1;
	if (rmdir(links) < 0 && errno != ENOTEMPTY)
		return error_errno(err, "cannot remove '%s'", links);
	return 0;
}

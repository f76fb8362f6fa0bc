#include "node/storage/lfs_store.h"

#include <string.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/file.h"
#include "base/text.h"
#include "base/tree.h"
#include "model/layout.h"
#include "spec/stack/sources.h"

enum { CLAIM_MAX = 128 << 20 };

char *lfs_store_objects(const char *data_dir)
{
	return layout_path(data_dir, LAYOUT_LFS "/objects");
}

char *lfs_store_incoming(const char *data_dir, const char *incarnation)
{
	return text_format("%s/" LAYOUT_LFS "/incoming/%s", data_dir, incarnation);
}

static char *claims_path(const char *data_dir, const char *incarnation)
{
	return text_format("%s/" LAYOUT_LFS "/claims/%s", data_dir, incarnation);
}

/* A source keeps its id when a submodule moves to another repo, but its objects get new names. */
static char *claim_name(const struct release *release, const char *id)
{
	scoped(buffer) repos = { 0 };

	list_each (commit, &release->sources.commits) {
		owned(char) repo = ref_key_repo(commit->key);

		buffer_printf(&repos, "%s ", repo);
	}

	owned(char) digest = digest_text(buffer_text(&repos));

	return text_format("%s-%.12s", id, digest);
}

/* Keeps a claim from being made while unclaimed objects are removed. Closing the result ends it. */
static int lock_store(const char *data_dir, int how, struct error *err)
{
	owned(char) path = layout_path(data_dir, LAYOUT_LFS);

	return directory_lock(path, how, err);
}

static int read_claim(const char *claims, const char *claim, struct strings *names,
		      struct error *err)
{
	owned(char) path = text_format("%s/%s", claims, claim);
	scoped(buffer) text = { 0 };

	if (file_read(path, CLAIM_MAX, &text, err) < 0)
		return -1;
	strings_split(names, buffer_text(&text), "\n");
	return 0;
}

bool lfs_store_has(const char *data_dir, const char *name)
{
	owned(char) objects = lfs_store_objects(data_dir);
	owned(char) path = text_format("%s/%s", objects, name);

	return file_exists(path);
}

bool lfs_store_is_complete(const char *data_dir, const struct record *record, const char *id)
{
	owned(char) claims = claims_path(data_dir, record->incarnation);
	owned(char) claim = claim_name(record->release, id);
	scoped(strings) names = { 0 };
	scoped(error) ignored = { 0 };

	if (read_claim(claims, claim, &names, &ignored) < 0)
		return false;
	list_each (name, &names)
		if (!lfs_store_has(data_dir, *name))
			return false;
	return true;
}

int lfs_store_claim(const char *data_dir, const struct record *record, const char *id,
		    const struct map *objects, struct error *err)
{
	const struct file_options options = { .mode = 0600, .durable = objects->count > 0 };
	owned(char) store = layout_path(data_dir, LAYOUT_LFS);
	owned(char) claims = claims_path(data_dir, record->incarnation);
	owned(char) claim = claim_name(record->release, id);
	owned(char) path = text_format("%s/%s", claims, claim);
	scoped(buffer) text = { 0 };

	if (directory_make(store, 0700, err) < 0)
		return -1;

	owned_fd lock = lock_store(data_dir, LOCK_SH, err);

	list_each (object, objects)
		buffer_printf(&text, "%s\n", object->key);
	if (lock < 0 || directory_make(claims, 0700, err) < 0)
		return -1;
	return file_replace_text(path, buffer_text(&text), options, err);
}

static int list_claimed(const char *data_dir, struct strings *names, struct error *err)
{
	owned(char) all = claims_path(data_dir, "");
	scoped(strings) incarnations = { 0 };

	if (directory_list(all, &incarnations, err) < 0)
		return -1;
	list_each (incarnation, &incarnations) {
		owned(char) claims = claims_path(data_dir, *incarnation);
		scoped(strings) listed = { 0 };

		if (directory_list(claims, &listed, err) < 0)
			return -1;
		list_each (claim, &listed)
			if (read_claim(claims, *claim, names, err) < 0)
				return -1;
	}
	return 0;
}

static int remove_unclaimed(const char *data_dir, struct error *err)
{
	owned(char) objects = lfs_store_objects(data_dir);
	scoped(strings) stored = { 0 };
	scoped(strings) claimed = { 0 };
	size_t next = 0;

	if (directory_list(objects, &stored, err) < 0 ||
	    (stored.count > 0 && list_claimed(data_dir, &claimed, err) < 0))
		return -1;
	strings_sort(&claimed);
	list_each (name, &stored) {
		owned(char) path = text_format("%s/%s", objects, *name);

		while (next < claimed.count && strcmp(claimed.items[next], *name) < 0)
			next++;
		if ((next == claimed.count || !text_equal(claimed.items[next], *name)) &&
		    file_remove(path, err) < 0)
			return -1;
	}
	return 0;
}

static void leave_out_claims(const struct release *release, struct strings *claims)
{
	if (!release)
		return;
	list_each (id, &release->sources.ids) {
		owned(char) claim = claim_name(release, id->value);

		strings_remove(claims, claim);
	}
}

int lfs_store_unclaim(const char *data_dir, const char *incarnation, const struct release *kept,
		      const struct release *also_kept, struct error *err)
{
	owned(char) claims = claims_path(data_dir, incarnation);
	owned(char) incoming = lfs_store_incoming(data_dir, incarnation);
	bool keeps_any = kept || also_kept;
	scoped(strings) unused = { 0 };

	if (tree_remove(incoming, err) < 0 || directory_list(claims, &unused, err) < 0)
		return -1;
	leave_out_claims(kept, &unused);
	leave_out_claims(also_kept, &unused);
	if (!file_exists(claims) || (unused.count == 0 && keeps_any))
		return 0;

	owned_fd lock = lock_store(data_dir, LOCK_EX, err);

	if (lock < 0)
		return -1;
	list_each (claim, &unused) {
		owned(char) path = text_format("%s/%s", claims, *claim);

		if (file_remove(path, err) < 0)
			return -1;
	}
	if (remove_unclaimed(data_dir, err) < 0)
		return -1;
	return keeps_any ? 0 : tree_remove(claims, err);
}

#include "node/prepare/lfs_objects.h"

#include "base/file.h"
#include "base/text.h"
#include "git/lfs_fetch.h"
#include "git/source_check.h"
#include "node/storage/lfs_store.h"
#include "node/storage/stored_source.h"
#include "spec/stack/sources.h"

static int fetch_from(struct work *work, const char *repo, const struct map *objects,
		      struct error *err)
{
	const json_t *given = json_object_get(work->order->remotes, repo ? repo : "");
	owned(char) into = lfs_store_objects(work->order->data_dir);
	owned(char) incoming = lfs_store_incoming(work->order->data_dir, work->record->incarnation);
	owned(char) scratch = text_format("%s/repo.git", incoming);
	scoped(remote) remote = { 0 };

	if (!given)
		return error_set(err, FAULT_INPUT, "the host's 'repos' has no '%s'", repo);
	if (remote_init(&remote, json_get_text(given, "url"), NULL, err) < 0 ||
	    directory_make(into, 0700, err) < 0 || directory_make(incoming, 0700, err) < 0)
		return -1;
	remote_set_credentials(&remote, json_get_text(given, "user"),
			       json_get_text(given, "password"));
	work->progress("fetching files from Git LFS");
	return lfs_fetch(&(struct lfs_fetch){ &remote, objects, into, scratch }, err);
}

/* Fetches one repository's objects at a time. Their names start with it, so they are adjacent. */
static int fetch_missing(struct work *work, const struct map *objects, struct error *err)
{
	for (size_t i = 0; i < objects->count;) {
		const char *repo = ((const struct lfs_object *)objects->items[i].value)->repo;
		scoped(map) missing = { 0 };

		for (; i < objects->count; i++) {
			struct lfs_object *object = objects->items[i].value;

			if (!text_equal(object->repo, repo))
				break;
			if (!lfs_store_has(work->order->data_dir, objects->items[i].key))
				map_put(&missing, objects->items[i].key, object);
		}
		if (missing.count > 0 && fetch_from(work, repo, &missing, err) < 0)
			return -1;
	}
	return 0;
}

static int provide(struct work *work, const struct service *service, struct error *err)
{
	const char *data_dir = work->order->data_dir;
	const char *id = release_source_id(work->record->release, service);
	scoped(stored_source) stored = { 0 };
	scoped(source_contents) contents = { 0 };

	if (!id || lfs_store_is_complete(data_dir, work->record, id))
		return 0;
	if (stored_source_open(data_dir, work->record->release, service, &stored, err) < 0 ||
	    repo_source_check(stored.repo, &stored.source, CHECK_FILES, &contents, err) < 0 ||
	    lfs_store_claim(data_dir, work->record, id, &contents.lfs_objects, err) < 0)
		return -1;
	return fetch_missing(work, &contents.lfs_objects, err);
}

static int provide_all(struct work *work, struct error *err)
{
	const struct record *record = work->record;
	scoped(sources) sources = { 0 };
	scoped(error) ignored = { 0 };
	int result = 0;

	stack_sources(record->release->spec, &sources);
	for (size_t i = 0; i < sources.count && result == 0; i++) {
		owned(char) name = source_describe(sources.items[i].source);

		if (provide(work, sources.items[i].service, err) < 0)
			result = error_wrap(err, "cannot copy the source %s", name);
	}
	/*
	 * Releases that fail one after another must not each keep their objects. This comes last,
	 * so that what the new release shares with them is not fetched again.
	 */
	lfs_store_unclaim(work->order->data_dir, record->incarnation, record->release,
			  record->fallback, &ignored);
	return result;
}

int lfs_objects_fetch(struct work *work, struct error *err)
{
	enum action_kind kind = work->order->kind;
	scoped(error) ignored = { 0 };

	if (!work->record || !order_starts_services(work->order))
		return 0;
	if (kind == ACTION_PROVISION || kind == ACTION_UPDATE)
		return provide_all(work, err);
	/*
	 * Any other action lacks objects only if someone has emptied the store. It most likely has
	 * its copies of the sources, and otherwise fails when it makes one.
	 */
	provide_all(work, &ignored);
	return 0;
}

#include "reader/baseline.h"

#include "reader/process.h"
#include "source/source.h"

static struct {
	json_t *summary;
	struct desired *main;
} last;

json_t *baseline_summarize(const struct desired *main)
{
	json_t *files = json_object();
	scoped(pairs) followed = { 0 };

	sources_list_followed(main, &followed);
	list_each (entry, &main->releases)
		json_object_set_new(files, entry->key,
				    json_text(((const struct release *)entry->value)->file));
	return json_pack("{ss so so so}", "commit", main->revision, "files", files, "problems",
			 problems_to_json(&main->problems), "followed", json_from_pairs(&followed));
}

static int read_anew(struct repo *repo, const json_t *summary, struct desired **out,
		     struct error *err)
{
	scoped(pairs) files = { 0 };
	scoped(pairs) followed = { 0 };
	const struct source_query query = {
		json_get_text(summary, "commit"), reader_config()->path, &files,
		&reader_config()->limits,	  reader_cache(),	 .pins = &followed
	};
	struct desired *main = NULL;

	json_get_pairs(summary, "files", &files);
	json_get_pairs(summary, "followed", &followed);
	if (source_read_commit(repo, &query, &main, err) < 0)
		return -1;
	for (size_t i = main->releases.count; i-- > 0;)
		if (!pairs_get(&files, main->releases.items[i].key))
			release_free(map_remove(&main->releases, main->releases.items[i].key));
	problems_release(&main->problems);
	problems_from_json(json_object_get(summary, "problems"), &main->problems);
	*out = main;
	return 0;
}

int baseline_read(struct repo *repo, const json_t *summary, const struct desired **main,
		  struct error *err)
{
	if (!json_equal(summary, last.summary)) {
		json_decref(take(last.summary));
		desired_free(take(last.main));
		if (read_anew(repo, summary, &last.main, err) < 0) {
			/* The pull request or the request is not at fault. */
			err->kind = FAULT_TRANSIENT;
			return error_wrap(err, "cannot read the main branch");
		}
		last.summary = json_deep_copy(summary);
	}
	*main = last.main;
	return 0;
}

#include "reader/ranges.h"

#include <string.h>

#include "base/text.h"
#include "git/mirrors.h"
#include "git/range.h"
#include "model/promotion.h"
#include "reader/process.h"

enum { SHOWN_BYTES = 200 }; /* of a subject or a name */

/* Cuts between characters. */
static json_t *shortened(const char *text)
{
	size_t length = 0;

	if (!text || strlen(text) <= SHOWN_BYTES)
		return json_text(text ? text : "");
	while (length < SHOWN_BYTES)
		length += MAX(text_character_length(text + length), 1);

	owned(char) start = text_format("%.*s...", (int)length, text);

	return json_text(start);
}

static json_t *range_to_json(const struct commit_range *range)
{
	json_t *commits = json_array();

	list_each (commit, range)
		json_array_append_new(commits, json_pack("{ss so so}", "id", commit->id, "subject",
							 shortened(commit->subject), "author",
							 shortened(commit->author)));
	return json_pack("{so sI}", "commits", commits, "more",
			 (json_int_t)(range->total - range->count));
}

static json_t *read_history(struct repo *repo, const json_t *range)
{
	const char *from = json_get_text(range, "from"), *to = json_get_text(range, "to");
	scoped(commit_range) adds = { 0 };
	scoped(commit_range) drops = { 0 };
	scoped(error) err = { 0 };
	struct repo *mirror = NULL;

	if (mirror_open(repo, json_get_text(range, "repo"), &mirror, &err) < 0 ||
	    commit_range_read(mirror, from, to, PROMOTION_COMMITS_MAX, &adds, &err) < 0 ||
	    commit_range_read(mirror, to, from, PROMOTION_COMMITS_MAX, &drops, &err) < 0)
		return json_pack("{so}", "failure", json_text(err.text));

	const char *direction = drops.total == 0 ? "forward" :
				adds.total == 0	 ? "back" :
						   "sideways";

	return json_pack("{ss so so}", "direction", direction, "adds", range_to_json(&adds),
			 "drops", range_to_json(&drops));
}

static json_t *read_histories(struct repo *repo, const json_t *ranges)
{
	json_t *histories = json_object(), *range = NULL;
	const char *key = NULL;

	json_object_foreach ((json_t *)ranges, key, range)
		json_object_set_new(histories, key, read_history(repo, range));
	return histories;
}

int reader_walk_ranges(const json_t *arguments, json_t **result, struct error *err)
{
	owned(repo) repo = NULL;

	if (reader_open_repo(&repo, err) < 0)
		return -1;
	*result = read_histories(repo, arguments);
	return 0;
}

void ranges_add_to_plan(struct repo *repo, const json_t *stacks)
{
	owned(json) ranges = promotions_list_ranges(stacks);
	owned(json) histories = read_histories(repo, ranges);

	promotions_set_histories(stacks, histories, NULL);
}

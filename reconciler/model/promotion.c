#include "model/promotion.h"

#include "base/buffer.h"
#include "base/text.h"
#include "spec/stack/sources.h"

static json_t *end_of(const struct release *release, const struct source *source)
{
	return json_pack("{so so}", "ref", json_text(source->ref), "commit",
			 json_text(release_source_commit(release, source)));
}

/* A NULL service stands for the stack itself. */
static void add_promotion(const struct release *from, const struct service *old,
			  const struct release *to, const struct service *service, json_t *all)
{
	const struct source *before = service_source(from->spec, old);
	const struct source *after = service_source(to->spec, service);

	if (!before || !after || !after->repo || !text_equal(before->repo, after->repo))
		return;

	const char *commit = release_source_commit(to, after);

	if (text_equal(before->ref, after->ref) &&
	    (!commit || text_equal(commit, release_source_commit(from, before))))
		return;

	owned(json) promotion = json_pack("{ss so so sn}", "repo", after->repo, "from",
					  end_of(from, before), "to", end_of(to, after), "history");

	json_each (other, all)
		if (json_equal(other, promotion))
			return;
	json_array_append(all, promotion);
}

json_t *promotions_between(const struct release *from, const struct release *to)
{
	json_t *all = json_array();

	if (!from || !to)
		return all;
	add_promotion(from, NULL, to, NULL, all);
	list_each (service, &to->spec->services) {
		const struct service *old = stack_service(from->spec, service->name);

		if (old)
			add_promotion(from, old, to, service, all);
	}
	return all;
}

static const char *commit_at(const json_t *promotion, const char *end)
{
	return json_get_text(json_object_get(promotion, end), "commit");
}

/* Names the commits in between, for the caller to free. NULL if there are none to walk. */
static char *range_key(const json_t *promotion)
{
	const char *from = commit_at(promotion, "from"), *to = commit_at(promotion, "to");

	if (!from || !to || text_equal(from, to))
		return NULL;
	return text_format("%s %s..%s", json_get_text(promotion, "repo"), from, to);
}

static void add_range(const json_t *promotion, json_t *ranges)
{
	owned(char) key = range_key(promotion);

	if (key && json_object_size(ranges) < PROMOTION_RANGES_MAX)
		json_object_set_new(
			ranges, key,
			json_pack("{ss ss ss}", "repo", json_get_text(promotion, "repo"), "from",
				  commit_at(promotion, "from"), "to", commit_at(promotion, "to")));
}

json_t *promotions_list_ranges(const json_t *stacks)
{
	json_t *ranges = json_object();

	json_each (stack, stacks)
		json_each (promotion, json_object_get(stack, "sources"))
			add_range(promotion, ranges);
	return ranges;
}

static void set_history(json_t *promotion, const json_t *histories, const char *failure)
{
	owned(char) key = range_key(promotion);

	if (!key)
		return;

	json_t *history = json_object_get(histories, key);

	json_object_set_new(promotion, "history",
			    json_is_object(history) ?
				    json_incref(history) :
				    json_pack("{so}", "failure", json_text(failure)));
}

void promotions_set_histories(const json_t *stacks, const json_t *histories, const char *failure)
{
	json_each (stack, stacks)
		json_each (promotion, json_object_get(stack, "sources"))
			set_history(promotion, histories,
				    failure ? failure : "the plan has too many promotions");
}

/* A reader wrote some of this JSON, so any member may be missing. */
static const char *text_of(const json_t *object, const char *key)
{
	const char *text = json_get_text(object, key);

	return text ? text : "";
}

static size_t count_commits(const json_t *commits)
{
	return json_array_size(json_object_get(commits, "commits")) +
	       (size_t)json_get_number(commits, "more");
}

static void describe_end(const json_t *end, struct buffer *line)
{
	const char *ref = text_of(end, "ref"), *commit = json_get_text(end, "commit");

	if (commit && text_after(commit, ref) && text_is_hex(ref))
		buffer_printf(line, "%.7s", commit);
	else if (commit)
		buffer_printf(line, "%s (%.7s)", ref, commit);
	else
		buffer_add_text(line, ref);
}

static void describe_history(const json_t *history, struct buffer *line)
{
	size_t adds = count_commits(json_object_get(history, "adds"));
	size_t drops = count_commits(json_object_get(history, "drops"));

	if (json_get_text(history, "failure"))
		buffer_printf(line, ", commits unknown: %s", json_get_text(history, "failure"));
	else if (adds > 0 && drops > 0)
		buffer_printf(line, ", goes sideways: brings %zu commit%s and drops %zu", adds,
			      plural(adds), drops);
	else if (drops > 0)
		buffer_printf(line, ", goes back: drops %zu commit%s", drops, plural(drops));
	else if (adds > 0)
		buffer_printf(line, ", brings %zu commit%s", adds, plural(adds));
}

static void add_line(struct strings *lines, const char *text)
{
	owned(char) line = text_one_line(text);

	strings_add(lines, line);
}

static void describe_commits(const json_t *commits, char sign, struct strings *lines)
{
	int64_t more = json_get_number(commits, "more");

	json_each (commit, json_object_get(commits, "commits")) {
		owned(char) line = text_format("  %c %.7s %s (%s)", sign, text_of(commit, "id"),
					       text_of(commit, "subject"),
					       text_of(commit, "author"));

		add_line(lines, line);
	}
	if (more > 0)
		strings_addf(lines, "  %c and %zu more", sign, (size_t)more);
}

void promotions_describe(const json_t *stack, struct strings *lines)
{
	json_each (promotion, json_object_get(stack, "sources")) {
		const json_t *history = json_object_get(promotion, "history");
		const char *commit = commit_at(promotion, "to");
		scoped(buffer) line = { 0 };

		buffer_printf(&line, "source %s: ", text_of(promotion, "repo"));
		describe_end(json_object_get(promotion, "from"), &line);
		buffer_add_text(&line, " -> ");
		describe_end(json_object_get(promotion, "to"), &line);
		if (commit && text_equal(commit, commit_at(promotion, "from")))
			buffer_add_text(&line, ", the same commit");
		describe_history(history, &line);
		add_line(lines, buffer_text(&line));
		describe_commits(json_object_get(history, "adds"), '+', lines);
		describe_commits(json_object_get(history, "drops"), '-', lines);
	}
}

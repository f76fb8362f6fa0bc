#include "reader/declarations.h"

#include "base/text.h"
#include "git/ancestry.h"
#include "reader/process.h"
#include "reader/releases.h"
#include "source/recorded.h"
#include "source/source.h"
#include "spec/stack/build.h"
#include "spec/stack/children.h"
#include "spec/stack/dockerfile.h"
#include "spec/stack/links.h"

/*
 * A parent without a release may be no valid stack, so only what bounds its children is sent.
 * `max_ttl_s` is apart because it may be 0, which reading `children` would replace by a default.
 */
static json_t *encode_parent(const struct stack *parent)
{
	scoped(strings) egress = { 0 };
	scoped(strings) root_services = { 0 };
	scoped(pairs) links = { 0 };
	scoped(strings) built_services = { 0 };

	links_list_targets(&parent->links, &links);
	stack_build_egress(parent, &egress);
	stack_root_services(parent, &root_services);
	dockerfile_list_services(parent, &built_services);
	return json_pack("{so sI so so so so so so so}", "children",
			 children_to_json(&parent->children), "max_ttl_s",
			 (json_int_t)parent->children.max_ttl_s, "capacity",
			 capacity_to_numbers(&parent->capacity), "build_egress",
			 json_from_strings(&egress), "renamed_from",
			 json_text(parent->renamed_from), "etc", json_from_strings(&parent->etc),
			 "root_services", json_from_strings(&root_services), "built_services",
			 json_from_strings(&built_services), "links", json_from_pairs(&links));
}

static int decode_parent(const json_t *json, const char *name, struct stack **out,
			 struct error *err)
{
	owned(stack) parent = xalloc(sizeof(*parent));
	scoped(strings) root_services = { 0 };
	scoped(pairs) links = { 0 };
	scoped(strings) built_services = { 0 };

	parent->references = 1;
	parent->name = text_copy(name);
	if (children_from_json(json_object_get(json, "children"), &parent->children, err) < 0 ||
	    codec_read(&codec_capacity, json_object_get(json, "capacity"), &parent->capacity, err) <
		    0)
		return error_wrap(err, "cannot use the reader's 'children' of '%.60s'", name);
	parent->children.max_ttl_s = json_get_number(json, "max_ttl_s");

	parent->renamed_from = text_copy(json_get_text(json, "renamed_from"));
	json_get_strings(json, "build_egress", &parent->build.egress);
	json_get_strings(json, "etc", &parent->etc);
	json_get_strings(json, "root_services", &root_services);
	stack_stub_root_services(parent, &root_services);
	json_get_pairs(json, "links", &links);
	links_from_targets(&parent->links, &links);
	json_get_strings(json, "built_services", &built_services);
	dockerfile_stub_services(parent, &built_services);
	*out = take(parent);
	return 0;
}

/* `true` stands for the spec of the release of that name. */
static json_t *encode_parents(const struct desired *desired)
{
	json_t *parents = json_object();

	list_each (entry, &desired->parents)
		json_object_set_new(parents, entry->key,
				    map_get(&desired->releases, entry->key) ?
					    json_true() :
					    encode_parent(entry->value));
	return parents;
}

static int decode_parents(json_t *parents, struct desired *desired, struct error *err)
{
	const char *name = NULL;
	json_t *json = NULL;

	json_object_foreach (parents, name, json) {
		const struct release *release = map_get(&desired->releases, name);
		struct stack *parent = release ? stack_ref(release->spec) : NULL;

		if (!parent && decode_parent(json, name, &parent, err) < 0)
			return -1;
		map_put(&desired->parents, name, parent);
	}
	return 0;
}

static json_t *encode(const struct desired *desired, const json_t *known, bool follows)
{
	return json_pack("{so so so sb so so so sb}", "actor", json_text(desired->actor),
			 "releases", releases_encode(&desired->releases, desired->revision, known),
			 "parents", encode_parents(desired), "knows_parents",
			 desired->knows_parents, "problems", problems_to_json(&desired->problems),
			 "renames", json_from_pairs(&desired->renames), "authors",
			 json_from_pairs(&desired->authors), "follows", follows);
}

int declarations_decode(const json_t *result, const char *commit, const struct map *known,
			struct desired **out, json_t **digests, struct error *err)
{
	owned(desired) desired = desired_new(commit, json_get_text(result, "actor"));
	owned(json) listed = NULL;

	if (!desired->actor || !text_after(desired->actor, "git:"))
		return error_set(err, FAULT_TRANSIENT, "the reader's reply names no author");
	if (releases_decode(json_object_get(result, "releases"), commit, known, &desired->releases,
			    &listed, err) < 0 ||
	    decode_parents(json_object_get(result, "parents"), desired, err) < 0)
		return -1;
	list_each (entry, &desired->releases)
		if (((const struct release *)entry->value)->terms.origin.kind != ORIGIN_MAIN)
			return error_set(err, FAULT_TRANSIENT,
					 "the reader gave stack '%s' another origin", entry->key);
	desired->knows_parents = json_get_flag(result, "knows_parents");
	problems_from_json(json_object_get(result, "problems"), &desired->problems);
	json_get_pairs(result, "allows", &desired->allows);
	json_get_strings(result, "invalid_team_stacks", &desired->invalid_team_stacks);
	json_get_pairs(result, "renames", &desired->renames);
	json_get_pairs(result, "authors", &desired->authors);
	*out = take(desired);
	*digests = take(listed);
	return 0;
}

int reader_read_commit(const json_t *arguments, json_t **result, struct error *err)
{
	const char *ancestor = json_get_text(arguments, "ancestor");
	scoped(recorded_stacks) recorded = { 0 };
	scoped(pairs) incumbents = { 0 };
	scoped(signature_checks) checks = { 0 };
	const struct source_query query = {
		.commit = json_get_text(arguments, "commit"),
		.directory = reader_config()->path,
		.incumbents = &incumbents,
		.limits = &reader_config()->limits,
		.cache = reader_cache(),
		.recorded = &recorded,
		.checks = json_is_object(json_object_get(arguments, "verdicts")) ? &checks : NULL,
	};
	owned(desired) desired = NULL;
	owned(repo) repo = NULL;
	bool follows = true;

	json_get_pairs(arguments, "incumbents", &incumbents);
	json_get_pairs(arguments, "verdicts", &checks.verdicts);
	recorded_stacks_from_json(json_object_get(arguments, "recorded"), &recorded);
	if (reader_open_repo(&repo, err) < 0 ||
	    source_read_commit(repo, &query, &desired, err) < 0 ||
	    (ancestor && repo_is_ancestor(repo, ancestor, query.commit, &follows, err) < 0))
		return -1;
	*result = encode(desired, json_object_get(arguments, "known"), follows);
	json_object_set_new(*result, "allows", json_from_pairs(&desired->allows));
	json_object_set_new(*result, "invalid_team_stacks",
			    json_from_strings(&desired->invalid_team_stacks));
	json_object_set_new(*result, "unchecked", json_from_pairs(&checks.wanted));
	return 0;
}

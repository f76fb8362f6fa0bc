#include "desired/vetting.h"

#include "base/text.h"
#include "plan/allowance.h"
#include "source/locate.h"
#include "spec/stack/data_policies.h"
#include "spec/stack/ports.h"

#define PREVIEW_PREFIX "pr-"

/* Compares as JSON does, which rewrites text that is not UTF-8. */
static bool is_sent_as(const char *ours, const char *received)
{
	owned(json) sent = json_text(ours);

	return text_equal(json_string_value(sent), received);
}

/* What only a stack of the main branch may have. */
static bool claims_unique(const struct stack *spec)
{
	if (stack_picks_host_port(spec, 0))
		return true;
	return spec->renamed_from || spec->children.allowed || backup_policy_is_set(&spec->backup);
}

static bool has_terms_of(const struct terms *terms, const struct children *children)
{
	return terms->max == children->max && state_choice_equal(&terms->state, &children->state) &&
	       strings_equal(&terms->on_clone.argv, &children->on_clone.argv);
}

static bool has_allowed_sources(const struct release *release, const struct desired *main,
				const struct children *children)
{
	const char *parent = release->spec->parent;
	scoped(error) refusal = { 0 };

	return !release->sources.obstacle &&
	       sources_check_repos(release->spec, &release->sources,
				   parent ? map_get(&main->releases, parent) : NULL, children,
				   &refusal) == 0;
}

static bool is_allowed(struct release *release, const struct desired *main,
		       const struct config *config)
{
	const struct situation situation = { .desired = main,
					     .limits = &config->limits,
					     .host_children = &config->children };
	const struct record record = { .name = release->spec->name, .release = release };
	const struct allowance allowance = allowance_of(&situation, &record);
	owned(release) cut = allowance_cut(&allowance, release);

	return !cut && allowance.children && allowance.children->allowed &&
	       has_terms_of(&release->terms, allowance.children) && !claims_unique(release->spec) &&
	       has_allowed_sources(release, main, allowance.children);
}

static int refuse(const char *name, const char *what, struct error *err)
{
	return error_set(err, FAULT_TRANSIENT, "the reader gave stack '%s' %s", name, what);
}

static bool is_of_pull(const struct release *release, const struct pull *pull)
{
	const struct origin *origin = &release->terms.origin;

	/* A pull request on one of the `repos` declares no stack, so its previews are children. */
	if (pull->repo ? !origin->head || !release->spec->parent : origin->head != NULL)
		return false;
	return origin->kind == ORIGIN_PULL && text_equal(origin->key, pull->key) &&
	       origin->number == pull->number && text_equal(origin->repo, pull->repo) &&
	       !origin->api_key && !release->terms.checkout && !release->terms.is_check &&
	       text_after(release->spec->name, PREVIEW_PREFIX);
}

int vet_previews(const struct map *previews, const struct pull *pull, const struct desired *main,
		 const struct config *config, struct error *err)
{
	list_each (entry, previews) {
		struct release *release = entry->value;

		if (!is_of_pull(release, pull))
			return refuse(entry->key, "another origin", err);
		if (!pull->may_run || !is_allowed(release, main, config))
			return refuse(entry->key, "more than is allowed", err);
	}
	return 0;
}

static bool is_of_request(const struct release *release, const struct stack_request *request)
{
	const struct origin *origin = &release->terms.origin;
	owned(char) name = release->terms.slice ?
				   text_format("%s-%u", request->name, release->terms.slice) :
				   text_copy(request->name);

	return origin->kind == ORIGIN_REQUEST && text_equal(origin->key, request->id) &&
	       !origin->number && !origin->repo && !origin->head &&
	       is_sent_as(request->actor, origin->actor) &&
	       text_equal(origin->api_key, request->api_key) &&
	       text_equal(release->revision, request->revision) &&
	       release->terms.checkout == request->checkout &&
	       release->terms.is_check == request->is_check &&
	       text_equal(release->spec->name, name) && !text_after(name, PREVIEW_PREFIX) &&
	       text_equal(release->spec->parent, json_get_text(request->document, "parent"));
}

int vet_requested(const struct map *releases, const struct stack_request *request,
		  const struct desired *main, const struct config *config, struct error *err)
{
	if (releases->count == 0 || !request->name)
		return error_set(err, FAULT_TRANSIENT, "the reader made no stack of the request");
	list_each (entry, releases) {
		if (!is_of_request(entry->value, request))
			return refuse(entry->key, "another origin", err);
		if (!is_allowed(entry->value, main, config))
			return refuse(entry->key, "more than is allowed", err);
	}
	return 0;
}

#include "source/resolve.h"

#include <assert.h>

#include "base/text.h"
#include "source/domain_claims.h"
#include "source/incumbents.h"
#include "source/invalid_access.h"
#include "source/invalid_parent.h"
#include "source/link_resolution.h"
#include "spec/stack/cross_checks.h"
#include "spec/stack/sources.h"

/* A document on its way to becoming a release. Invalid ones keep their claim to a name. */
struct candidate {
	const struct spec_file *file;
	struct spec_document *document;
	const struct stack *stack; /* as declared, then as resolved */
	struct release_sources sources;
	bool rejected;
	bool lost_name;
	bool contested; /* it has lost a claim, which is said once however many slices it has */
};

struct resolver {
	const struct resolve_query *query;
	struct problems *problems;
	char *limits_key;
	struct {
		struct candidate *items;
		size_t count;
	} candidates;
	struct map by_name; /* declared name -> struct candidate, a valid one if there is any */
	struct map located; /* source_key() -> struct release_sources, as stacks often share one */
};

/* The documents that want the same name, or the same port of the host. */
struct claims {
	struct claim {
		struct candidate *by;
		struct position at;
		bool incumbent;
	} * items;
	size_t count;
};

static void located_free(struct release_sources *located)
{
	release_sources_release(located);
	free(located);
}

static void resolver_release(struct resolver *resolver)
{
	list_each (candidate, &resolver->candidates)
		release_sources_release(&candidate->sources);
	free(resolver->candidates.items);
	free(resolver->limits_key);
	map_release(&resolver->by_name);
	map_release_with(&resolver->located, located_free);
}

static void claims_free(struct claims *claims)
{
	free(claims->items);
	free(claims);
}

/* Marks the document as invalid, frees the message, and returns the new problem. */
static struct problem *reject(struct resolver *resolver, struct claim claim, char *message)
{
	owned(char) text = message;
	struct problem *problem = problems_add(resolver->problems, claim.by->file->path,
					       claim.at.line, claim.at.column, "%s", text);

	claim.by->rejected = true;
	problem->inherited = claim.at.inherited;
	return problem;
}

static const char *owner_file(const struct resolver *resolver, const char *name)
{
	return incumbent_file(resolver->query->incumbents, name);
}

/* Of several claims, one wins only if it alone is from the file that has had the name so far. */
static void decide_claims(struct resolver *resolver, const char *what, const struct claims *claims)
{
	const struct claim *winner = NULL;
	size_t incumbents = 0;

	if (claims->count < 2)
		return;
	list_each (claim, claims)
		if (claim->incumbent)
			winner = ++incumbents == 1 ? claim : NULL;
	list_each (claim, claims) {
		const struct claim *other = &claims->items[claim == claims->items ? 1 : 0];
		const struct claim *rival = winner ? winner : other;

		if (claim == winner || (claim->by->contested && claim->by->stack->slices))
			continue;
		claim->by->contested = true;

		struct problem *problem =
			reject(resolver, *claim,
			       text_format("%s is %s at %s:%u", what,
					   winner ? "already taken" : "also claimed",
					   rival->by->file->path, rival->at.line));

		if (problem->inherited.depth > 0)
			lineage_name_base(&claim->by->document->lineage, problem);
	}
}

static void add_claim(struct map *wanted, const char *what, struct claim claim)
{
	struct claims *claims = map_get(wanted, what);

	if (!claims) {
		claims = xalloc(sizeof(*claims));
		map_put(wanted, what, claims);
	}
	*list_add(claims) = claim;
}

static void decide_all_claims(struct resolver *resolver, struct map *wanted)
{
	list_each (entry, wanted)
		decide_claims(resolver, entry->key, entry->value);
	map_release_with(wanted, claims_free);
}

static void claim_name(struct resolver *resolver, struct candidate *candidate, const char *name,
		       struct map *wanted)
{
	const char *path = owner_file(resolver, name);
	const struct spec_file *owner = path ? map_get(resolver->query->files, path) : NULL;
	struct claim claim = { candidate, yaml_node_key_position(candidate->document->root, "name"),
			       owner == candidate->file };
	owned(char) what = text_format("stack name '%s'", name);

	/* A typo in the file that has a name must not give the name and its data to another. */
	if (owner && !claim.incumbent && owner->problems.count > 0)
		reject(resolver, claim,
		       text_format("%s belongs to %s, which is invalid", what, path));
	else
		add_claim(wanted, what, claim);
}

static void check_names(struct resolver *resolver)
{
	struct map wanted = { 0 };

	list_each (candidate, &resolver->candidates) {
		scoped(strings) names = { 0 };

		if (candidate->stack->name)
			stack_names(candidate->stack, &names);
		list_each (name, &names)
			claim_name(resolver, candidate, *name, &wanted);
	}
	decide_all_claims(resolver, &wanted);
	list_each (candidate, &resolver->candidates)
		candidate->lost_name = candidate->contested;
}

static void check_host_ports(struct resolver *resolver)
{
	struct map wanted = { 0 };

	list_each (candidate, &resolver->candidates) {
		if (candidate->rejected)
			continue;

		bool incumbent = text_equal(owner_file(resolver, candidate->stack->name),
					    candidate->file->path);

		scoped(service_ports) ports = { 0 };

		service_ports_of_stack(&ports, candidate->stack);
		list_each (port, &ports) {
			if (!port->publish.port)
				continue;

			owned(char) what = text_format("port %u of the host", port->publish.port);
			struct position at = service_port_position(candidate->document->root, port,
								   "publish");

			add_claim(&wanted, what, (struct claim){ candidate, at, incumbent });
		}
	}
	decide_all_claims(resolver, &wanted);
}

/* The data of a former name can go to only one stack, and only once that name is given up. */
static void check_renames(struct resolver *resolver)
{
	scoped(strings) declared = { 0 };
	struct map wanted = { 0 };

	list_each (candidate, &resolver->candidates)
		if (candidate->stack->name)
			stack_names(candidate->stack, &declared);
	list_each (candidate, &resolver->candidates) {
		const char *former = candidate->stack->renamed_from;

		if (!former || candidate->rejected)
			continue;

		struct claim claim = { candidate, yaml_node_key_position(candidate->document->root,
									 "renamed_from") };
		owned(char) what = text_format("former name '%s'", former);

		if (text_equal(former, candidate->stack->name))
			reject(resolver, claim, text_copy("'renamed_from' names the stack itself"));
		else if (strings_contain(&declared, former))
			reject(resolver, claim,
			       text_format("'renamed_from' names '%s', which is still declared",
					   former));
		else
			add_claim(&wanted, what, claim);
	}
	decide_all_claims(resolver, &wanted);
}

static int locate(struct resolver *resolver, const struct source *source,
		  struct release_sources *into, struct error *err)
{
	owned(char) key = source_key(source);
	struct release_sources *found = map_get(&resolver->located, key);

	if (!found) {
		found = xalloc(sizeof(*found));
		if (resolver->query->locate(resolver->query->context, source, found, err) < 0) {
			located_free(found);
			return -1;
		}
		map_put(&resolver->located, key, found);
	}
	release_sources_extend(into, found);
	return 0;
}

static int find_source(struct resolver *resolver, struct claim claim, const struct source *source,
		       struct error *err)
{
	if (locate(resolver, source, &claim.by->sources, err) == 0)
		return 0;

	owned(char) name = source_describe(source);

	if (err->kind == FAULT_MISSING)
		reject(resolver, claim, text_format("source %s is not in the repository", name))
			->hint = text_copy(err->hint ?
						   err->hint :
						   "the path is from the top of the repository, "
						   "and Git keeps no empty directory");
	else if (err->kind == FAULT_INPUT)
		reject(resolver, claim, text_format("cannot use source %s: %s", name, err->text))
			->hint = text_copy(err->hint);
	else
		return error_wrap(err, "cannot read source %s", name);
	error_release(err);
	return 0;
}

/* Where a source is named. Of one that is merged, the key that can be wrong may be inherited. */
static struct position source_position(const struct yaml_node *root, const struct source_use *use)
{
	const struct yaml_node *owner = use->service ?
						yaml_node_get(yaml_node_get(root, "services"),
							      use->service->name) :
						root;
	const struct yaml_node *key = yaml_node_get(yaml_node_get(owner, "source"),
						    use->source->repo ? "repo" : "path");

	if (key && key->at.inherited.depth > 0)
		return key->at;
	return use->service ? service_key_position(root, use->service, "source") :
			      yaml_node_key_position(root, "source");
}

static int find_sources(struct resolver *resolver, struct candidate *candidate, struct error *err)
{
	const struct yaml_node *root = candidate->document->root;
	scoped(sources) sources = { 0 };

	stack_sources(candidate->stack, &sources);
	list_each (use, &sources) {
		const struct claim claim = { candidate, source_position(root, use) };

		if (find_source(resolver, claim, use->source, err) < 0)
			return -1;
	}
	return 0;
}

static void add_candidates(struct resolver *resolver, const struct spec_file *file)
{
	assert(file->layers.count == 0);
	problems_extend(resolver->problems, &file->problems);
	list_each (document, &file->documents)
		*list_add(&resolver->candidates) = (struct candidate){
			.file = file,
			.document = document,
			.stack = document->stack,
			.rejected = !document->valid,
		};
}

static void index_names(struct resolver *resolver)
{
	list_each (candidate, &resolver->candidates) {
		const char *name = candidate->stack->name;
		const struct candidate *other = name ? map_get(&resolver->by_name, name) : NULL;

		if (name && (!other || other->rejected || other->stack->slices))
			map_put(&resolver->by_name, name, candidate);
	}
}

static void refuse_unknown_parent(struct resolver *resolver, struct claim claim, const char *name)
{
	struct problem *problem = reject(resolver, claim,
					 text_format("parent '%s' is not declared", name));
	scoped(strings) parents = { 0 };

	list_each (candidate, &resolver->candidates)
		if (candidate->stack->name && candidate->stack->children.allowed)
			strings_add(&parents, candidate->stack->name);

	const char *closest = text_closest(name, (const char *const *)parents.items, parents.count);

	if (closest)
		problem->hint = text_format("did you mean '%s'?", closest);
}

/* Why a stack cannot be a parent, or NULL. */
static const char *why_not_a_parent(const struct candidate *parent)
{
	if (parent->stack->parent)
		return "is a child itself";
	if (parent->rejected)
		return "is invalid";
	return parent->stack->children.allowed ? NULL : "has no 'children' key, so it allows none";
}

/* The child's parent as resolved; NULL after rejecting the child. */
static const struct stack *find_parent(struct resolver *resolver, struct candidate *child)
{
	const char *name = child->stack->parent;
	const struct candidate *parent = map_get(&resolver->by_name, name);
	struct claim claim = { child, yaml_node_key_position(child->document->root, "parent") };

	if (!parent)
		refuse_unknown_parent(resolver, claim, name);
	else if (why_not_a_parent(parent))
		reject(resolver, claim,
		       text_format("parent '%s' %s", name, why_not_a_parent(parent)))
			->hint = text_format("it is declared in %s", parent->file->path);
	else
		return parent->stack;
	return NULL;
}

static void resolve_candidate(struct resolver *resolver, struct candidate *candidate)
{
	struct spec_document *document = candidate->document;
	struct resolution *resolution = &document->resolution;
	struct resolution_query query = { candidate->file->path, document->root, document->stack,
					  .limits = resolver->query->limits,
					  .limits_key = resolver->limits_key };

	if (document->stack->parent) {
		query.parent = find_parent(resolver, candidate);
		if (!query.parent)
			return;
	}
	resolution_update(resolution, &query);
	problems_extend(resolver->problems, &resolution->problems);
	if (resolution->stacks.count > 0)
		candidate->stack = resolution->stacks.items[0];
	else
		candidate->rejected = true;
}

/* Resolves either the children, or all the other documents, and finds their sources. */
static int resolve_generation(struct resolver *resolver, bool children, struct error *err)
{
	list_each (candidate, &resolver->candidates) {
		if ((candidate->stack->parent != NULL) != children)
			continue;

		size_t first = resolver->problems->count;

		if (candidate->document->valid)
			resolve_candidate(resolver, candidate);
		if (find_sources(resolver, candidate, err) < 0)
			return -1;
		/* These are about single values, which are wrong wherever they are inherited. */
		for (size_t i = first; i < resolver->problems->count; i++)
			lineage_blame_base(&candidate->document->lineage,
					   candidate->document->stack->name,
					   &resolver->problems->items[i]);
	}
	return 0;
}

static void add_releases(const struct resolver *resolver, const struct candidate *candidate,
			 struct desired *desired)
{
	struct resolution *resolution = &candidate->document->resolution;
	const char *directory = resolver->query->directory;
	struct terms terms = resolution->terms;

	list_each (stack, &resolution->stacks) {
		const struct release *last = map_get(&resolution->releases, (*stack)->name);

		if ((*stack)->slices)
			terms.slice++;

		struct release *release =
			last && release_sources_equal(&last->sources, &candidate->sources) ?
				release_at_revision(last, desired->revision, directory) :
				release_new(*stack, &terms, &candidate->sources, desired->revision,
					    directory, candidate->file->path);

		map_put(&desired->releases, (*stack)->name, release);
		release_free(map_put(&resolution->releases, (*stack)->name, release_ref(release)));
	}
}

static void add_parent(const struct candidate *candidate, struct desired *desired)
{
	const struct spec_document *document = candidate->document;
	const struct resolution *resolution = &document->resolution;

	if (candidate->stack->parent || candidate->stack->slices || candidate->lost_name)
		return;

	struct stack *parent = !document->valid ? parent_from_invalid(document) :
						  stack_ref(resolution->stacks.count > 0 ?
								    resolution->stacks.items[0] :
								    document->stack);

	if (parent)
		map_put(&desired->parents, parent->name, parent);
}

static void add_parents(const struct resolver *resolver, struct desired *desired)
{
	desired->knows_parents = true;
	list_each (entry, resolver->query->files)
		if (((const struct spec_file *)entry->value)->problems.count > 0)
			desired->knows_parents = false;
	list_each (candidate, &resolver->candidates)
		if (candidate->lost_name)
			desired->knows_parents = false;
	list_each (entry, &resolver->by_name)
		add_parent(entry->value, desired);
}

int resolve_files(const struct resolve_query *query, struct desired *desired, struct error *err)
{
	scoped(resolver) resolver = { .query = query,
				      .problems = &desired->problems,
				      .limits_key = resolution_limits_key(query->limits) };

	list_each (entry, query->files)
		add_candidates(&resolver, entry->value);
	check_names(&resolver);
	check_host_ports(&resolver);
	check_renames(&resolver);
	index_names(&resolver);
	if (resolve_generation(&resolver, false, err) < 0 ||
	    resolve_generation(&resolver, true, err) < 0)
		return -1;
	list_each (candidate, &resolver.candidates)
		if (!candidate->rejected)
			add_releases(&resolver, candidate, desired);
	add_parents(&resolver, desired);
	link_resolution_apply(query->files, desired);
	domain_claims_decide(query->files, query->incumbents, desired);
	if (query->limits && query->limits->has_front)
		invalid_access_find(query->files, desired);
	problems_sort_unique(&desired->problems);
	return 0;
}

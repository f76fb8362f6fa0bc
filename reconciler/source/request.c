#include "source/request.h"

#include <string.h>

#include "base/random.h"
#include "base/text.h"
#include "git/commit.h"
#include "model/checkout.h"
#include "source/parent.h"
#include "spec/stack/document.h"
#include "spec/stack/inherit.h"
#include "spec/stack/link_ports.h"
#include "spec/stack/size.h"
#include "spec/stack/sources.h"
#include "spec/yaml/parser.h"

#define NAMELESS_FILE "spec"

/* Leaves room for a random suffix, and for a slice's number after that. */
enum { STEM_MAX = 28, SUFFIX_BYTES = 3 };

/* The position of a value that was given as an option, and so is in no file. */
static const struct position nowhere = { 0, 0 };

/* One request on its way to becoming releases. */
struct resolver {
	const struct request_query *query;
	const struct stack_request *request;
	const struct yaml_node *document;
	const struct release *parent; /* on the main branch today; NULL for the host */
	struct report report;
	bool is_new;
};

static int refuse(const struct problems *problems, struct error *err)
{
	problem_to_error(&problems->items[0], err);
	if (problems->items[0].line == nowhere.line)
		text_set(&err->place, NULL);
	return -1;
}

/* A commit that cannot be read says nothing about the request, and a refusal would erase it. */
static int fail_without_verdict(struct error *err)
{
	err->kind = FAULT_TRANSIENT;
	return -1;
}

static void put_option(struct yaml_node *document, const char *key, const char *value)
{
	owned(json) text = json_text(value);
	/* Inherited text gets the position of 'parent', so no other option may share that. */
	struct position at = { nowhere.line, text_equal(key, "parent") ? 0 : 1 };
	owned(yaml_node) node = value ? yaml_node_from_json(text, at) : NULL;

	if (node)
		yaml_node_put(document, key, at, node);
}

static char *invent_name(const struct yaml_node *document)
{
	const struct yaml_node *parent = yaml_node_get(document, "parent");
	const char *stem = parent && parent->kind == YAML_NODE_SCALAR ? parent->text : "stack";
	owned(char) suffix = random_hex(SUFFIX_BYTES);
	size_t length = MIN(strlen(stem), STEM_MAX);

	while (length > 0 && stem[length - 1] == '-')
		length--;
	return text_format("%.*s-%s", (int)length, stem, suffix);
}

int request_parse(const struct request_input *input, struct yaml_node **out, struct error *err)
{
	scoped(problems) problems = { 0 };
	struct report report = { .file = input->file ? input->file : NAMELESS_FILE,
				 .problems = &problems };
	scoped(trees) trees = { 0 };

	if (input->spec && trees_parse(input->spec, strlen(input->spec), &trees, &report) == 0 &&
	    (trees.count != 1 || trees.items[0].root->kind != YAML_NODE_MAPPING))
		report_at(&report, (struct position){ 1, 1 }, "a request describes one stack");
	if (problems.count > 0)
		return refuse(&problems, err);

	owned(yaml_node) of_origin = input->fork_of ? yaml_node_from_json(input->fork_of, nowhere) :
						      NULL;
	const struct yaml_node *written = trees.count > 0 ? trees.items[0].root : of_origin;
	struct yaml_node *document = yaml_node_new(YAML_NODE_MAPPING,
						   written ? written->at : nowhere);

	put_option(document, "name", input->name);
	put_option(document, "parent", input->parent);
	put_option(document, "ttl", input->ttl);
	if (written)
		list_each (entry, &written->members) {
			const struct member *member = entry->value;

			if (!map_get(&document->members, entry->key))
				yaml_node_put(document, entry->key, member->at, member->value);
		}
	if (!map_get(&document->members, "name")) {
		owned(char) name = invent_name(document);

		put_option(document, "name", name);
	}
	*out = document;
	return 0;
}

int request_check_parent(const struct stack_request *request, const struct strings *parents,
			 struct error *err)
{
	const char *parent = json_get_text(request->document, "parent");

	if (!parents || (parent && strings_contain(parents, parent)))
		return 0;

	owned(char) allowed = strings_join(parents, ", ");

	return error_set(err, FAULT_DENIED, "%s may request only children of: %s", request->actor,
			 *allowed ? allowed : "no stack");
}

static int find_parent(struct resolver *resolver, struct error *err)
{
	const struct request_query *query = resolver->query;
	const struct yaml_node *name = yaml_node_get(resolver->document, "parent");

	if (!name && !query->config->children.allowed) {
		error_set(err, FAULT_INPUT, "this host grants no request without a parent");
		return error_hint(err, "name one, or add 'children' to the host's file");
	}
	if (!name)
		return 0;
	if (name->kind != YAML_NODE_SCALAR)
		return error_set(err, FAULT_INPUT, "'parent' must be the name of a stack");
	resolver->parent = map_get(&query->main->releases, name->text);
	if (!resolver->parent && query->main->problems.count > 0)
		return error_set(err, FAULT_TRANSIENT, "the main branch has no valid stack '%s'",
				 name->text);
	if (!resolver->parent)
		return error_set(err, FAULT_INPUT, "the main branch has no stack '%s'", name->text);
	if (!resolver->parent->spec->children.allowed)
		return error_set(err, FAULT_INPUT, "'%s' has no 'children' key, so it allows none",
				 name->text);
	return 0;
}

/* Only a new request is counted: its document and its parent stay the same afterwards. */
static int check_size(struct resolver *resolver, const struct stack *declared,
		      const struct stack *parent)
{
	struct stack_size size = stack_size_of_document(resolver->document);
	struct spec_size total = { 0 };

	if (!resolver->is_new)
		return 0;
	if (parent) {
		const struct stack_size inherited = stack_size_of_stack(parent);

		stack_size_inherit(&size, &inherited);
	}
	return stack_size_count(&size, declared, resolver->document, &total, &resolver->report);
}

static int read_spec(struct resolver *resolver, struct stack **out, struct error *err)
{
	const struct request_query *query = resolver->query;
	const struct source_query basis = { resolver->request->basis, query->config->path,
					    .cache = query->cache };
	owned(stack) spec = document_declare(resolver->document, NULL, &resolver->report);
	owned(stack) parent = NULL;

	if (resolver->request->is_fork && resolver->report.count == 0) {
		stack_free(spec);
		spec = document_read(resolver->document, NULL, &resolver->report);
	} else if (resolver->parent && resolver->report.count == 0) {
		if (parent_read(query->repo, &basis, resolver->parent, &parent, err) < 0)
			return fail_without_verdict(err);
		if (!parent)
			return error_set(err, FAULT_TRANSIENT, "commit %.7s does not declare '%s'",
					 basis.commit, spec->parent);
	}
	if (resolver->report.count == 0 && check_size(resolver, spec, parent) == 0 && parent) {
		const struct inheritance inheritance = { parent, parent->children.defaults,
							 yaml_node_key_position(resolver->document,
										"parent") };

		stack_free(spec);
		spec = inherit(&inheritance, resolver->document, NULL, &resolver->report);
	}
	if (resolver->report.count == 0 && spec->children.allowed)
		report_at(&resolver->report, yaml_node_key_position(resolver->document, "children"),
			  "a requested stack cannot be a parent");
	if (resolver->report.count > 0)
		return refuse(resolver->report.problems, err);
	*out = take(spec);
	return 0;
}

static int check_repos(const struct resolver *resolver, const struct stack *spec,
		       const struct release_sources *found, struct error *err)
{
	const struct release *parent = resolver->parent;

	return sources_check_repos(
		spec, found, parent,
		parent_allowance(resolver->query->config, parent ? parent->spec : NULL), err);
}

static int find_sources(const struct resolver *resolver, const struct stack *spec,
			struct release_sources *found, struct error *err)
{
	const struct request_query *query = resolver->query;
	const struct stack_request *request = resolver->request;
	scoped(pairs) pins = { 0 };
	const struct locator locator = { query->repo, request->revision, query->config->path,
					 &query->config->limits, &pins };
	scoped(sources) sources = { 0 };
	owned(char) author = NULL;

	stack_sources(spec, &sources);
	/* A commit that is missing must not pass for one that lacks the directories. */
	if (sources.count > 0 && repo_author(query->repo, request->revision, &author, err) < 0)
		return fail_without_verdict(err);
	if (check_repos(resolver, spec, NULL, err) < 0)
		return -1;
	sources_list_followed(query->main, &pins);
	pairs_extend(&pins, &request->commits);
	if (sources_locate(&locator, spec, found, err) < 0) {
		err->kind = err->kind == FAULT_MISSING ? FAULT_INPUT : err->kind;
		return -1;
	}
	/* This comes first, since an obstacle tells something of a submodule's repository. */
	if (check_repos(resolver, spec, found, err) < 0)
		return -1;
	if (!found->obstacle)
		return 0;
	error_set(err, resolver->is_new ? FAULT_INPUT : FAULT_TRANSIENT, "%s", found->obstacle);
	return error_hint(err, "'paddock sync' fetches every repository");
}

static size_t count_lasting(const struct desired *main)
{
	size_t count = 0;

	list_each (entry, &main->releases)
		count += stack_is_lasting(((const struct release *)entry->value)->spec);
	return count;
}

/* If the slices cannot all run at once, some would wait until the others have expired. */
static void refuse_excess_slices(struct resolver *resolver, unsigned slices, unsigned max_children)
{
	struct position at = yaml_node_key_position(resolver->document, "slices");
	unsigned max_stacks = resolver->query->config->limits.max;
	size_t lasting = count_lasting(resolver->query->main);

	if (max_children && slices > max_children)
		report_at(&resolver->report, at,
			  "'slices' asks for %u, but 'children.max' allows %u", slices,
			  max_children);
	else if (max_stacks && slices > 1 && slices + lasting > max_stacks)
		report_at(&resolver->report, at,
			  "'slices' asks for %u, but the host's 'limits.max' allows %u stack%s, "
			  "and the main branch declares %zu lasting one%s",
			  slices, max_stacks, plural(max_stacks), lasting, plural(lasting));
}

static void add_releases(const struct resolver *resolver, const struct stack *draft,
			 struct terms *terms, const struct release_sources *sources,
			 struct map *releases)
{
	const struct stack_request *request = resolver->request;
	owned(char) file = stack_request_path(request->name);
	scoped(strings) names = { 0 };

	terms->origin = (struct origin){ .kind = ORIGIN_REQUEST,
					 .key = text_copy(request->id),
					 .actor = text_copy(request->actor),
					 .api_key = text_copy(request->api_key),
					 .basis = text_copy(request->basis) };
	terms->own_digest = text_copy(request->id);
	terms->checkout = request->checkout;
	terms->is_check = request->is_check;
	stack_names(draft, &names);
	list_each (name, &names) {
		owned(stack) stack = stack_draft(draft);

		text_set(&stack->name, *name);
		stack_seal(stack);
		if (stack->slices)
			terms->slice++;
		map_put(releases, *name,
			release_new(stack, terms, sources, request->revision,
				    resolver->query->config->path, file));
	}
}

int request_resolve(const struct request_query *query, const struct stack_request *request,
		    const struct yaml_node *asked, const char *file, struct map *releases,
		    struct error *err)
{
	owned(yaml_node) stored = asked ? NULL : yaml_node_from_json(request->document, nowhere);
	scoped(problems) problems = { 0 };
	struct resolver resolver = { query, request, asked ? asked : stored,
				     .report = { file ? file : NAMELESS_FILE, &problems },
				     .is_new = asked };
	scoped(terms) terms = { 0 };
	scoped(cuts) cuts = { 0 };
	scoped(release_sources) sources = { 0 };
	owned(stack) spec = NULL;

	if (find_parent(&resolver, err) < 0 || read_spec(&resolver, &spec, err) < 0 ||
	    find_sources(&resolver, spec, &sources, err) < 0 ||
	    (request->checkout && checkout_check_sources(spec, err) < 0))
		return -1;

	owned(stack) draft = stack_draft(spec);

	bounds_cut_unique(draft, &cuts);
	parent_apply_bounds(query->config, resolver.parent ? resolver.parent->spec : NULL, draft,
			    &terms, &cuts);
	link_ports_complete(draft, &query->main->link_ports, &cuts);
	if (asked) {
		cuts_refuse(&cuts, asked, &resolver.report);
		refuse_excess_slices(&resolver, draft->slices, terms.max);
	}
	if (problems.count > 0)
		return refuse(&problems, err);
	add_releases(&resolver, draft, &terms, &sources, releases);
	return 0;
}

#include "source/preview.h"

#include "base/digest.h"
#include "base/text.h"
#include "model/record.h"
#include "model/release_head.h"
#include "source/parent.h"
#include "source/preview_name.h"
#include "spec/stack/children.h"
#include "spec/stack/domains.h"
#include "spec/stack/inherit.h"
#include "spec/stack/link_ports.h"

/* One change on its way to becoming previews. */
struct preview {
	const struct previewer *previewer;
	const struct change *change; /* NULL if the pull request is on one of the `repos` */
	const char *file;
	const struct stack *declared; /* as written; of a child, only its heading */
	const struct stack *parent;   /* as it is on the main branch now; NULL for the host */
	struct stack *basis_parent;   /* as it was when the preview started; NULL likewise */
	struct stack *draft;
	struct terms terms;
	struct release_sources sources;
	struct pairs heads; /* ref_key() -> the head, for each ref that it takes the place of */
};

struct previews {
	struct preview *items;
	size_t count;
};

static void preview_release(struct preview *preview)
{
	stack_free(preview->basis_parent);
	stack_free(preview->draft);
	terms_release(&preview->terms);
	release_sources_release(&preview->sources);
	pairs_release(&preview->heads);
}

static void previews_release(struct previews *previews)
{
	list_each (preview, previews)
		preview_release(preview);
	free(previews->items);
}

void previewer_release(struct previewer *previewer)
{
	map_release(&previewer->records);
}

void previewer_report_cuts(const struct previewer *previewer, const char *stack,
			   const struct cuts *cuts)
{
	list_each (cut, cuts)
		strings_addf(&previewer->proposal->cuts, "%s: %s", stack, cut->message);
}

/* Says why there is no preview, and returns false. */
static PRINTF_LIKE(2) bool decline(const struct preview *preview, const char *format, ...)
{
	owned(char) reason = TEXT_FROM_ARGUMENTS(format);

	strings_addf(&preview->previewer->proposal->notes, "%s gets no preview: %s",
		     preview->declared->name, reason);
	return false;
}

/* The same for a mistake, which must not end a preview that runs. */
#define decline_for_now(preview, ...) \
	((preview)->previewer->proposal->partial = true, decline(preview, __VA_ARGS__))

/* The stack that is declared under the name, or the first of its slices. */
static const struct stack *find_on_main(const struct desired *main, const char *name)
{
	owned(char) first = text_format("%s-1", name);
	const struct release *whole = map_get(&main->releases, name);
	const struct release *slice = map_get(&main->releases, first);

	if (whole && !whole->spec->slices)
		return whole->spec;
	return slice && slice->spec->slices ? slice->spec : NULL;
}

/*
 * The name of the preview's parent, or NULL. For a stack that the main branch has, that branch
 * decides, whatever the pull request says.
 */
static const char *name_parent(const struct stack *declared, const struct stack *current)
{
	if (!current)
		return declared->parent;
	if (current->parent)
		return current->parent;
	return current->children.allowed || stack_is_lasting(current) ? current->name : NULL;
}

bool previewer_may_use_parent(const struct previewer *previewer, const struct stack *parent)
{
	const char *branch = previewer->query->pull->branch;

	return !branch || !text_after(branch, PULL_AGENT_PREFIX) ||
	       parent_allowance(previewer->query->config, parent)->propose;
}

static bool choose_parent(struct preview *preview)
{
	const struct proposal_query *query = preview->previewer->query;
	const struct stack *declared = preview->declared;
	const struct stack *current = find_on_main(query->main, declared->name);
	bool main_has_problems = query->main->problems.count > 0;

	if (!current && declared->renamed_from)
		current = find_on_main(query->main, declared->renamed_from);
	if (!current && main_has_problems && (preview->change->before || declared->renamed_from))
		return decline_for_now(preview, "it is not valid on the main branch");
	if (!current && preview->change->before)
		return decline(preview, "the main branch no longer declares it");

	const char *name = name_parent(declared, current);
	const struct release *parent = name ? map_get(&query->main->releases, name) : NULL;

	if (name && !parent && main_has_problems)
		return decline_for_now(preview, "parent '%s' is not valid on the main branch",
				       name);
	if (name && (!parent || !parent->spec->children.allowed))
		return decline(preview, "the main branch has no '%s' with 'children'", name);
	if (!name && declared->parent)
		return decline(preview, "it has no parent on the main branch");
	if (!name && !query->config->children.allowed)
		return decline(preview, "it has no parent, and the host's file has no 'children'");
	preview->parent = parent ? parent->spec : NULL;
	if (!previewer_may_use_parent(preview->previewer, preview->parent))
		return decline(preview,
			       "a stack has proposed this, and %s has no 'children.propose'",
			       name ? name : "the host's file");
	return true;
}

/* The record of the stack's preview, or of its first slice; or NULL. */
static const struct record *find_record(const struct preview *preview)
{
	scoped(strings) names = { 0 };

	stack_names(preview->declared, &names);

	owned(char) name = preview_name(preview->previewer->query->pull, names.items[0]);

	return map_get(&preview->previewer->records, name);
}

/* The commit that a running preview of the stack started on, or NULL. */
static const char *recorded_basis(const struct preview *preview)
{
	const struct pull *pull = preview->previewer->query->pull;
	const struct record *record = find_record(preview);

	if (!record || !text_equal(record->release->spec->parent, preview->parent->name))
		return NULL;
	/* A preview that returns after it has expired starts from today's parent. */
	if (record->state == RECORD_EXPIRED &&
	    !text_equal(release_head(record->release), pull->head))
		return NULL;
	return record->release->terms.origin.basis;
}

static int read_parent(const struct preview *preview, const char *commit, struct stack **out,
		       struct error *err)
{
	const struct proposal_query *query = preview->previewer->query;
	const struct release *now = map_get(&query->main->releases, preview->parent->name);
	const struct source_query reading = { commit, query->config->path, .cache = query->cache };

	return parent_read(preview->previewer->repo, &reading, now, out, err);
}

/* Sets the basis, which is the main branch unless one is given, and the parent's definition there.
 */
static int read_basis(struct preview *preview, const char *basis, struct error *err)
{
	const char *main = preview->previewer->query->main->revision;
	struct stack **out = &preview->basis_parent;

	stack_free(take(*out));
	if (basis && read_parent(preview, basis, out, err) < 0)
		return -1;
	text_set(&preview->terms.origin.basis, *out ? basis : main);
	if (!*out && read_parent(preview, main, out, err) < 0)
		return -1;
	return *out ? 0 :
		      error_set(err, FAULT_TRANSIENT, "commit %.7s does not declare '%s'", main,
				preview->parent->name);
}

/* A preview always loses `children`, so that is reported only if the branch edited the key. */
static bool asks_other_children(const struct preview *preview)
{
	const struct spec_document *before = preview->change->before;
	const struct children none = { 0 };
	owned(json) older = type_to_json(&type_children, before ? &before->stack->children : &none);
	owned(json) newer = type_to_json(&type_children, &preview->declared->children);

	return preview->declared->children.allowed && !json_equal(older, newer);
}

/*
 * A draft of a stack that is written out whole. Its domains, and the `access` of a parent, are
 * meant for the stack on the main branch, so their loss is no cut.
 */
static struct stack *draft_whole(const struct preview *preview, struct cuts *cuts)
{
	const struct stack *declared = preview->declared, *parent = preview->parent;
	struct stack *draft = stack_draft(declared);

	domains_drop(draft);
	if (parent && (text_equal(declared->name, parent->name) ||
		       text_equal(declared->renamed_from, parent->name)))
		draft->access = AUDIENCE_ABSENT;
	if (preview->change && asks_other_children(preview))
		cuts_add(cuts, "children",
			 "'children' has changed, but only that of the main branch applies");
	bounds_cut_unique(draft, cuts);
	return draft;
}

static bool make_draft(struct preview *preview, struct cuts *cuts)
{
	const struct stack *parent = preview->basis_parent;
	const struct yaml_node *root = preview->change ? preview->change->document->root : NULL;
	const struct stack *declared = preview->declared;
	const struct inheritance inheritance = { parent, parent ? parent->children.defaults : NULL,
						 root ? yaml_node_key_position(root, "parent") :
							(struct position){ 1, 1 } };
	scoped(problems) problems = { 0 };
	struct report report = { .file = preview->file, .problems = &problems };
	owned(stack) whole = declared->parent ? NULL : draft_whole(preview, cuts);

	preview->draft = whole ? inherit_defaults(&inheritance, whole, &report) :
				 inherit(&inheritance, root, declared->name, &report);
	if (problems.count > 0)
		return decline_for_now(preview, "%s%s",
				       whole ? "with the main branch's 'children.defaults', " : "",
				       problems.items[0].message);
	if (parent && declared->parent && !text_equal(declared->parent, parent->name))
		cuts_add(cuts, "parent", "'parent' asks for '%s', but the main branch has '%s'",
			 declared->parent, parent->name);
	text_set(&preview->draft->parent, parent ? parent->name : NULL);
	return true;
}

static bool may_read_repos(const struct preview *preview, const struct release_sources *found)
{
	const struct proposal_query *query = preview->previewer->query;
	const struct stack *parent = preview->parent;
	scoped(error) refusal = { 0 };

	return sources_check_repos(preview->draft, found,
				   parent ? map_get(&query->main->releases, parent->name) : NULL,
				   parent_allowance(query->config, parent), &refusal) == 0 ||
	       (refusal.kind == FAULT_TRANSIENT ? decline_for_now(preview, "%s", refusal.text) :
						  decline(preview, "%s", refusal.text));
}

/* The commit of the main repository that the preview's spec is from. */
static const char *spec_commit(const struct preview *preview)
{
	return preview->change ? preview->previewer->query->pull->head :
				 preview->terms.origin.basis;
}

static int find_sources(struct preview *preview, bool *found, struct error *err)
{
	const struct proposal_query *query = preview->previewer->query;
	scoped(pairs) followed = { 0 };
	const struct locator locator = { preview->previewer->repo, spec_commit(preview),
					 query->config->path, &query->config->limits, &followed };

	*found = false;
	if (!may_read_repos(preview, NULL))
		return 0;
	sources_list_followed(query->main, &followed);
	pairs_extend(&followed, &preview->heads);
	if (sources_locate(&locator, preview->draft, &preview->sources, err) < 0) {
		if (err->kind != FAULT_MISSING && err->kind != FAULT_INPUT)
			return -1;
		decline_for_now(preview, "%s", err->text);
		error_release(err);
	} else if (!may_read_repos(preview, &preview->sources)) {
		return 0; /* an obstacle would tell something of a submodule's repository */
	} else if (preview->sources.obstacle) {
		decline_for_now(preview, "%s", preview->sources.obstacle);
	} else {
		*found = true;
	}
	return 0;
}

static void add_releases(struct preview *preview)
{
	const struct proposal_query *query = preview->previewer->query;
	const struct pull *pull = query->pull;
	struct origin *origin = &preview->terms.origin;
	scoped(strings) names = { 0 };

	origin->kind = ORIGIN_PULL;
	origin->key = text_copy(pull->key);
	origin->number = pull->number;
	origin->branch = text_copy(pull->branch);
	origin->actor = text_copy(pull->actor);
	origin->repo = text_copy(pull->repo);
	origin->head = pull->repo ? text_copy(pull->head) : NULL;
	preview->terms.own_digest = digest_text(pull->head);
	stack_names(preview->draft, &names);
	list_each (name, &names) {
		owned(stack) stack = stack_draft(preview->draft);

		text_move(&stack->name, preview_name(pull, *name));
		stack_seal(stack);
		if (stack->slices)
			preview->terms.slice++;
		release_free(map_put(&preview->previewer->proposal->previews, stack->name,
				     release_new(stack, &preview->terms, &preview->sources,
						 spec_commit(preview), query->config->path,
						 preview->file)));
	}
}

/* A cut would erase the slices that exist. They wait for room instead, as other children do. */
static void cut_slices(const struct preview *preview, struct cuts *cuts)
{
	const struct record *record = find_record(preview);
	unsigned max = preview->terms.max;
	unsigned existing = record && record_is_live(record) ? record->release->spec->slices : 0;
	struct stack *draft = preview->draft;

	if (draft->slices <= MAX(max, existing))
		return;
	cuts_add(cuts, "slices", "'slices' asks for %u, but 'children.max' allows %u",
		 draft->slices, max);
	draft->slices = MAX(max, existing);
}

/* Takes the cuts that the draft has had so far. */
static int add_draft(struct preview *preview, struct cuts *cuts, struct error *err)
{
	const struct previewer *previewer = preview->previewer;
	bool found = false;

	parent_apply_bounds(previewer->query->config, preview->parent, preview->draft,
			    &preview->terms, cuts);
	link_ports_complete(preview->draft, &previewer->query->main->link_ports, cuts);
	cut_slices(preview, cuts);
	if (find_sources(preview, &found, err) < 0)
		return -1;
	if (found) {
		add_releases(preview);
		previewer_report_cuts(previewer, preview->declared->name, cuts);
	}
	return 0;
}

/* A child copies its parent. A whole stack gets only the parent's `children.defaults`. */
static int count_size(const struct preview *preview, struct spec_size *total,
		      struct problems *problems)
{
	const struct spec_document *document = preview->change->document;
	struct report report = { .file = preview->change->file->path, .problems = problems };
	const struct stack *parent = preview->basis_parent;
	struct stack_size size = document->size;

	if (parent) {
		const struct stack_size inherited = preview->declared->parent ?
							    stack_size_of_stack(parent) :
							    stack_size_of_document(
								    parent->children.defaults);

		stack_size_inherit(&size, &inherited);
	}
	return stack_size_count(&size, preview->declared, document->root, total, &report);
}

int previews_add(const struct previewer *previewer, const struct changes *changes,
		 struct problems *too_large, struct error *err)
{
	scoped(previews) previews = { 0 };
	struct spec_size total = { 0 };

	list_each (change, changes) {
		struct preview chosen = { previewer, change, change->file->path,
					  change->document->stack };

		if (!choose_parent(&chosen))
			continue;

		struct preview *preview = list_add(&previews);

		*preview = chosen;
		if (preview->parent && read_basis(preview, recorded_basis(preview), err) < 0)
			return -1;
		if (count_size(preview, &total, too_large) < 0)
			return 0;
	}
	list_each (preview, &previews) {
		scoped(cuts) cuts = { 0 };

		if (make_draft(preview, &cuts) && add_draft(preview, &cuts, err) < 0)
			return -1;
	}
	return 0;
}

/* Drafts the parent as the basis has it. `heads` stays empty unless the head changes that draft. */
static int draft_parent(struct preview *preview, const char *basis, struct pull_sources *sources,
			struct cuts *cuts, struct error *err)
{
	scoped(sources) changed = { 0 };

	if (read_basis(preview, basis, err) < 0)
		return -1;
	preview->declared = preview->basis_parent;
	if (!make_draft(preview, cuts))
		return 0;
	if (pull_sources_list_changed(sources, preview->draft, &changed, err) < 0)
		return -1;
	list_each (use, &changed) {
		owned(char) key = ref_key(use->source->repo, use->source->ref);

		pairs_set(&preview->heads, key, sources->pull->head);
	}
	if (changed.count == 0 && !basis)
		decline(preview, "'children.defaults' replaces the source that has changed");
	return 0;
}

int previews_add_of_parent(const struct previewer *previewer, const struct release *parent,
			   struct pull_sources *sources, struct error *err)
{
	const struct preview blank = { previewer, NULL, parent->file, parent->spec, parent->spec };
	/* The parent may have come to use the changed source only after the preview started. */
	const char *const bases[] = { recorded_basis(&blank), NULL };

	for (size_t i = bases[0] ? 0 : 1; i < ARRAY_SIZE(bases); i++) {
		scoped(preview) preview = blank;
		scoped(cuts) cuts = { 0 };

		if (draft_parent(&preview, bases[i], sources, &cuts, err) < 0)
			return -1;
		if (preview.heads.count > 0)
			return add_draft(&preview, &cuts, err);
	}
	return 0;
}

void previews_note_unapproved(const struct previewer *previewer)
{
	const struct pull *pull = previewer->query->pull;
	const char *source = pull->fork ? "a fork" : "a bot that 'forge.bots' does not list";
	struct strings *notes = &previewer->proposal->notes;

	if (pull->repo ? pull->awaits_approval : previewer->query->config->forge.forks)
		strings_addf(notes, "nothing runs until a maintainer approves this head of %s",
			     pull->fork ? "the fork" : source);
	else
		strings_addf(notes, "this host runs nothing from %s", source);
}

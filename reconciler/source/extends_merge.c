#include "source/extends_merge.h"

#include "base/text.h"
#include "spec/stack/document.h"

/* Merges the links from `nearest` on. NULL if there are none. */
static struct yaml_node *merge_from(const struct extends_chain *chain, size_t nearest)
{
	struct position at = yaml_node_key_position(chain->items[0].root, "extends");
	struct yaml_node *merged = NULL;

	for (size_t depth = chain->count; depth-- > nearest;) {
		owned(yaml_node) below = merged;

		merged = layer_merge(below, chain->items[depth].root, (unsigned)depth, at);
	}
	return merged;
}

static bool is_sound(const struct extends_chain *chain)
{
	return chain->items[0].valid && chain->problems.count == 0;
}

/*
 * The `children` of an invalid stack still bound its children. A part of them must not pass for
 * the whole, since that would withdraw all that the missing part grants.
 */
static bool knows_all_of_children(const struct extends_chain *chain)
{
	list_each (link, chain) {
		const struct yaml_node *children = yaml_node_get(link->root, "children");

		if (children && children->kind != YAML_NODE_MAPPING)
			return false;
	}
	return chain->complete;
}

static struct yaml_node *merge_all(const struct extends_chain *chain)
{
	static const char *const children[] = { "children", NULL };
	owned(yaml_node) merged = merge_from(chain, 0);

	return is_sound(chain) || knows_all_of_children(chain) ?
		       take(merged) :
		       yaml_node_without(merged, children);
}

/* What is wrong with the inherited text by itself, apart from what it leaves out. */
static void find_problems_of_bases(const struct extends_chain *chain, struct problems *problems)
{
	struct report report = { .file = "", .problems = problems, .checks = CHECK_CONFLICTS };
	owned(yaml_node) bases = merge_from(chain, 1);

	stack_free(document_read(bases, chain->items[0].name, &report));
}

static bool is_among(const struct problem *problem, const struct problems *others)
{
	list_each (other, others)
		if (other->inherited.depth == problem->inherited.depth &&
		    other->inherited.line == problem->inherited.line &&
		    text_equal(other->message, problem->message))
			return true;
	return false;
}

/* Decides for each problem from `first` on whether a base or the merge has caused it. */
static void place_problems(const struct extends_chain *chain, const struct lineage *lineage,
			   struct problems *problems, size_t first)
{
	scoped(problems) of_bases = { 0 };

	find_problems_of_bases(chain, &of_bases);
	for (size_t i = first; i < problems->count; i++) {
		struct problem *problem = &problems->items[i];

		if (is_among(problem, &of_bases))
			lineage_blame_base(lineage, chain->items[0].name, problem);
		else
			lineage_name_base(lineage, problem);
	}
}

static void list_bases(const struct extends_chain *chain, struct lineage *lineage)
{
	for (const struct extends_link *link = chain->items + 1; link < chain->items + chain->count;
	     link++)
		*list_add(lineage) = (struct base){ text_copy(link->name),
						    text_copy(link->file->path),
						    link->root->at.line };
}

void extends_merge(const struct extends_chain *chain, struct spec_document *document,
		   struct report *report)
{
	scoped(problems) consequences = { 0 };
	struct report unheard = { .file = "", .problems = &consequences };
	size_t found = report->count, listed = report->problems->count;

	document->root = merge_all(chain);
	document->size = stack_size_of_document(document->root);
	document->stack = document_declare(document->root, chain->items[0].name,
					   is_sound(chain) ? report : &unheard);
	document->valid = is_sound(chain) && report->count == found;
	document->extends = true;
	list_bases(chain, &document->lineage);
	if (report->problems->count > listed)
		place_problems(chain, &document->lineage, report->problems, listed);
}

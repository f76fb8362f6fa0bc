#include "source/parent.h"

#include "spec/stack/audience.h"
#include "spec/stack/gateways.h"

int parent_read(struct repo *repo, const struct source_query *query, const struct release *now,
		struct stack **out, struct error *err)
{
	scoped(spec_files) files = { 0 };
	size_t count = 0;

	if (source_read_files(repo, query, &files, err) < 0)
		return -1;

	struct stack *found = spec_files_find(&files, now->spec->name, &count);

	/* If several files claim the name, the parent is in the file that has it today. */
	if (count > 1)
		found = spec_file_find(map_get(&files.by_path, now->file), now->spec->name);
	*out = found && found->children.allowed ? stack_ref(found) : NULL;
	return 0;
}

const struct children *parent_allowance(const struct config *config, const struct stack *parent)
{
	return parent ? &parent->children : &config->children;
}

void parent_apply_bounds(const struct config *config, const struct stack *parent,
			 struct stack *draft, struct terms *terms, struct cuts *cuts)
{
	const struct children *children = parent_allowance(config, parent);
	const struct bounds bounds = parent ? bounds_of_parent(parent) :
					      bounds_of_children(children);

	audience_assign(draft, children);
	gateways_assign(draft, &children->gateways, cuts);
	bounds_apply(&bounds, &config->limits, draft, cuts);
	terms_of_child(terms, children, &bounds.capacity);
	terms_of_host(terms, &config->limits, draft);
}

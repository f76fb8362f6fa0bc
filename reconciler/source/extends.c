#include "source/extends.h"

#include "base/digest.h"
#include "base/text.h"
#include "source/extends_merge.h"
#include "spec/yaml/limits.h"

/* The chain of each layer, in the order of the files and of the layers in them. */
struct chains {
	struct extends_chain *items;
	size_t count;
};

/* The stacks that have `extends`, in the order in which they are counted. */
struct ranking {
	struct ranked_chain {
		struct extends_chain *chain;
		struct spec_size size;
	} * items;
	size_t count;
};

static void chains_release(struct chains *chains)
{
	list_each (chain, chains)
		extends_chain_release(chain);
	free(chains->items);
}

static void follow_chains(const struct spec_files *files, struct chains *chains)
{
	scoped(extends_index) index = { 0 };

	list_each (entry, &files->by_path) {
		const struct spec_file *file = entry->value;

		if (file->layers.count > 0 && chains->count == 0)
			extends_index_fill(&index, files);
		list_each (layer, &file->layers)
			extends_chain_follow(&index, file, layer, list_add(chains));
	}
}

static int compare_sizes(const void *left, const void *right)
{
	const struct ranked_chain *a = left, *b = right;
	size_t cost_a = spec_size_cost(a->size), cost_b = spec_size_cost(b->size);

	if (cost_a != cost_b)
		return cost_a < cost_b ? -1 : 1;
	return (a->chain > b->chain) - (a->chain < b->chain);
}

static void refuse_excess(struct extends_chain *chain, const char *limit)
{
	problems_release(&chain->problems);
	extends_chain_refuse(chain, chain->items,
			     "the stacks with 'extends' together pass the limit of %s", limit)
		->hint = text_copy("each counts all that it inherits");
	chain->count = 1;
	chain->complete = false;
}

/*
 * A merge copies all that it inherits, so the sizes are added up first. The smallest come first,
 * so that a huge template does not get the stacks of the others refused.
 */
static void limit_sizes(struct chains *chains)
{
	struct ranking ranking = { 0 };
	struct spec_size total = { 0 };

	list_each (chain, chains) {
		struct ranked_chain ranked = { chain };

		list_each (link, chain)
			spec_size_add(&ranked.size, link->size, 1);
		if (!chain->items[0].is_template)
			*list_add(&ranking) = ranked;
	}
	if (ranking.count > 1)
		qsort(ranking.items, ranking.count, sizeof(*ranking.items), compare_sizes);
	list_each (ranked, &ranking) {
		spec_size_add(&total, ranked->size, 1);

		owned(char) limit = spec_size_passed_limit(total, LIMIT_TOTAL_NODES,
							   LIMIT_TOTAL_TEXT_BYTES);

		if (limit)
			refuse_excess(ranked->chain, limit);
	}
	free(ranking.items);
}

/* All that a file's replacement depends on besides the file itself, for the caller to free. */
static char *describe_inputs(const struct chains *chains)
{
	scoped(buffer) inputs = { 0 };

	list_each (chain, chains) {
		owned(json) json = problems_to_json(&chain->problems);
		owned(char) problems = json_canonical(json);

		list_each (link, chain)
			buffer_printf(&inputs, "%s ", link->file->digest);
		buffer_printf(&inputs, "%s\n", problems);
	}
	return digest_text(buffer_text(&inputs));
}

static struct spec_file *expand(const struct spec_file *file, const struct chains *chains)
{
	struct spec_file *expanded = spec_file_without_layers(file);
	struct report report = { .file = file->path, .problems = &expanded->problems };

	list_each (chain, chains) {
		problems_extend(&expanded->problems, &chain->problems);
		if (!chain->items[0].is_template)
			extends_merge(chain, list_add(&expanded->documents), &report);
	}
	return expanded;
}

static void update_expansion(struct spec_file *file, const struct chains *chains)
{
	owned(char) inputs = describe_inputs(chains);

	if (text_equal(inputs, file->expansion.inputs))
		return;
	spec_file_free(file->expansion.file);
	file->expansion.file = expand(file, chains);
	text_move(&file->expansion.inputs, take(inputs));
}

void extends_apply(struct spec_files *files)
{
	scoped(chains) chains = { 0 };
	size_t next = 0;

	follow_chains(files, &chains);
	limit_sizes(&chains);
	list_each (entry, &files->by_path) {
		struct spec_file *file = entry->value;

		if (file->layers.count > 0)
			update_expansion(file, &(struct chains){ &chains.items[next],
								 file->layers.count });
		next += file->layers.count;
	}
	/* The chains borrow from the files as written, so none is let go until all are merged. */
	list_each (entry, &files->by_path) {
		struct spec_file *file = entry->value;

		if (file->layers.count == 0)
			continue;
		entry->value = spec_file_ref(file->expansion.file);
		spec_file_free(file);
	}
}

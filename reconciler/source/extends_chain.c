#include "source/extends_chain.h"

#include <string.h>

#include "base/text.h"
#include "spec/yaml/limits.h"

/* The first two documents with one name. `second.file` is NULL if there is only one. */
struct namesakes {
	struct extends_link first, second;
};

static struct extends_link link_of_layer(const struct spec_file *file, const struct layer *layer)
{
	return (struct extends_link){
		file,	      layer->name,	 layer->extends, layer->root, layer->size.whole,
		layer->valid, layer->is_template
	};
}

static void index_link(struct extends_index *index, struct extends_link link)
{
	if (!link.name)
		return;

	struct namesakes *namesakes = map_get(&index->by_name, link.name);

	if (!namesakes) {
		namesakes = xalloc(sizeof(*namesakes));
		namesakes->first = link;
		map_put(&index->by_name, link.name, namesakes);
		strings_add(&index->names, link.name);
	} else if (!namesakes->second.file) {
		namesakes->second = link;
	}
}

void extends_index_fill(struct extends_index *index, const struct spec_files *files)
{
	list_each (entry, &files->by_path) {
		const struct spec_file *file = entry->value;

		list_each (layer, &file->layers)
			index_link(index, link_of_layer(file, layer));
		list_each (document, &file->documents)
			index_link(index, (struct extends_link){
						  file, document->stack->name, NULL, document->root,
						  document->size.whole, document->valid });
		if (file->problems.count > 0 && file->layers.count + file->documents.count == 0) {
			owned(char) name = spec_default_name(file->path);

			map_put(&index->unreadable, name, entry->value);
		}
	}
}

void extends_index_release(struct extends_index *index)
{
	map_release_with(&index->by_name, free);
	map_release(&index->unreadable);
	strings_release(&index->names);
}

struct problem *extends_chain_refuse(struct extends_chain *chain, const struct extends_link *link,
				     const char *format, ...)
{
	struct position at = yaml_node_key_position(link->root, "extends");
	owned(char) message = TEXT_FROM_ARGUMENTS(format);

	return problems_add(&chain->problems, link->file->path, at.line, at.column, "%s", message);
}

/* The file reports its problems itself. One is repeated, so that the chain's file has one too. */
static void share_problem(struct extends_chain *chain, const struct spec_file *invalid)
{
	if (chain->problems.count == 0)
		problems_extend(&chain->problems, &(struct problems){ invalid->problems.items, 1 });
}

static unsigned line_of_name(const struct extends_link *link)
{
	return yaml_node_key_position(link->root, "name").line;
}

static void refuse_unknown(struct extends_index *index, struct extends_chain *chain,
			   const struct extends_link *link)
{
	const struct spec_file *unreadable = map_get(&index->unreadable, link->extends);

	if (unreadable) {
		share_problem(chain, unreadable);
		return;
	}

	struct problem *problem = extends_chain_refuse(
		chain, link, "'extends' names '%s', which is not declared", link->extends);
	/* The search is slow enough to matter in specs made of nothing but mistakes. */
	const char *closest = index->suggestions++ < LIMIT_PROBLEMS ?
				      text_closest(link->extends,
						   (const char *const *)index->names.items,
						   index->names.count) :
				      NULL;

	if (closest && !text_equal(closest, link->name))
		problem->hint = text_format("did you mean '%s'?", closest);
}

/* What the last link extends; NULL after adding a problem. */
static const struct extends_link *find_base(struct extends_index *index,
					    struct extends_chain *chain)
{
	const struct extends_link *link = &chain->items[chain->count - 1];
	const struct namesakes *found = map_get(&index->by_name, link->extends);

	if (!found)
		refuse_unknown(index, chain, link);
	else if (found->second.file)
		extends_chain_refuse(
			chain, link,
			"'extends' names '%s', which is declared at %s:%u and at %s:%u",
			link->extends, found->first.file->path, line_of_name(&found->first),
			found->second.file->path, line_of_name(&found->second));
	else if (found->first.valid && yaml_node_get(found->first.root, "parent"))
		extends_chain_refuse(chain, link, "'extends' names '%s', which is a child",
				     link->extends);
	else
		return &found->first;
	return NULL;
}

/* It is told from its first name in the alphabet, so that it reads the same from every side. */
static void refuse_cycle(struct extends_chain *chain, size_t start)
{
	const struct extends_link *cycle = &chain->items[start];
	size_t length = chain->count - start, first = 0;
	scoped(buffer) names = { 0 };

	for (size_t i = 1; i < length; i++)
		if (strcmp(cycle[i].name, cycle[first].name) < 0)
			first = i;
	for (size_t i = 0; i < length; i++)
		buffer_printf(&names, "%s -> ", cycle[(first + i) % length].name);
	extends_chain_refuse(chain, &cycle[first], "'extends' goes round in a cycle: %s%s",
			     buffer_text(&names), cycle[first].name);
}

/* Adds the next link, or else a problem and returns false. */
static bool add_base(struct extends_index *index, struct extends_chain *chain)
{
	const struct extends_link *base = find_base(index, chain);

	if (!base)
		return false;
	for (size_t i = 0; i < chain->count; i++)
		if (chain->items[i].root == base->root) {
			refuse_cycle(chain, i);
			return false;
		}
	if (chain->count > LIMIT_EXTENDS_DEPTH) {
		extends_chain_refuse(chain, chain->items,
				     "'extends' passes the limit of %d documents in a row",
				     LIMIT_EXTENDS_DEPTH);
		return false;
	}
	if (!base->valid)
		share_problem(chain, base->file);
	*list_add(chain) = *base;
	return true;
}

/* Stacks that share a name are dealt with once they are whole: see resolve.c. */
static void check_template_name(const struct extends_index *index, struct extends_chain *chain)
{
	const struct extends_link *own = chain->items;
	const struct namesakes *found = map_get(&index->by_name, own->name);
	const struct extends_link *other = found->first.root == own->root ? &found->second :
									    &found->first;
	struct position at = yaml_node_key_position(own->root, "name");

	if (other->file)
		problems_add(&chain->problems, own->file->path, at.line, at.column,
			     "template name '%s' is also claimed at %s:%u", own->name,
			     other->file->path, line_of_name(other));
}

void extends_chain_follow(struct extends_index *index, const struct spec_file *file,
			  const struct layer *layer, struct extends_chain *chain)
{
	*list_add(chain) = link_of_layer(file, layer);
	if (layer->is_template && layer->name)
		check_template_name(index, chain);
	while (chain->items[chain->count - 1].extends)
		if (!add_base(index, chain))
			return;
	chain->complete = !yaml_node_get(chain->items[chain->count - 1].root, "extends");
}

void extends_chain_release(struct extends_chain *chain)
{
	free(chain->items);
	problems_release(&chain->problems);
}

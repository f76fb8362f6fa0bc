#include "source/size_limits.h"

#include <string.h>

#include "base/text.h"
#include "spec/yaml/limits.h"

/* The files in the order in which they are counted. */
struct ranking {
	struct ranked_file {
		struct entry *entry; /* of the map of files */
		size_t cost;
	} * items;
	size_t count;
};

int size_limits_count_file(struct spec_size *total, const struct spec_file *file, struct error *err)
{
	struct spec_size written = { 0 };

	list_each (document, &file->documents)
		spec_size_add(&written, document->size.whole, 1);
	list_each (layer, &file->layers)
		spec_size_add(&written, layer->size.whole, 1);
	/* Comments and a file that does not parse cost time too, and each problem costs memory. */
	written.bytes = MAX(written.bytes, file->bytes);
	written.nodes += file->problems.count;
	spec_size_add(total, written, 1);
	if (total->nodes > LIMIT_READ_NODES)
		return error_set(err, FAULT_INPUT,
				 "with '%s', the spec files pass the limit of %d keys and values",
				 file->path, LIMIT_READ_NODES);
	if (total->bytes > LIMIT_READ_TEXT_BYTES)
		return error_set(err, FAULT_INPUT,
				 "with '%s', the spec files pass the limit of %d bytes", file->path,
				 LIMIT_READ_TEXT_BYTES);
	return 0;
}

static void raise_to(struct spec_size *size, struct spec_size other)
{
	size->nodes = MAX(size->nodes, other.nodes);
	size->bytes = MAX(size->bytes, other.bytes);
}

/* Which of several documents gets a name is decided later, so the largest of each size counts. */
static void add_parent(struct map *parents, const struct spec_document *document)
{
	struct stack_size *size = map_get(parents, document->stack->name);

	if (!size) {
		size = xalloc(sizeof(*size));
		map_put(parents, document->stack->name, size);
	}
	raise_to(&size->whole, document->size.whole);
	raise_to(&size->per_service, document->size.per_service);
	size->services = MAX(size->services, document->size.services);
}

/* Fills name -> struct stack_size. */
static void find_parents(const struct spec_files *files, struct map *parents)
{
	list_each (entry, &files->by_path) {
		const struct spec_file *file = entry->value;

		list_each (document, &file->documents)
			if (document->valid && document->stack->children.allowed)
				add_parent(parents, document);
	}
}

static struct stack_size resolved_size(const struct spec_document *document,
				       const struct map *parents)
{
	const char *name = document->stack->parent;
	const struct stack_size *parent = name ? map_get(parents, name) : NULL;
	struct stack_size size = document->size;

	if (parent)
		stack_size_inherit(&size, parent);
	return size;
}

static size_t cost_of(const struct spec_file *file, const struct map *parents)
{
	struct spec_size sum = { 0 };

	list_each (document, &file->documents)
		spec_size_add(&sum, resolved_size(document, parents).whole,
			      MAX(document->stack->slices, 1));
	return spec_size_cost(sum);
}

static int compare_costs(const void *left, const void *right)
{
	const struct ranked_file *a = left, *b = right;

	if (a->cost != b->cost)
		return a->cost < b->cost ? -1 : 1;
	return strcmp(a->entry->key, b->entry->key);
}

/* Adds the file to the total, or else replaces it. */
static void admit(struct entry *entry, const struct map *parents, struct spec_size *total)
{
	struct spec_file *file = entry->value;
	scoped(problems) problems = { 0 };
	struct report report = { .file = file->path, .problems = &problems };
	struct spec_size with_file = *total;

	/* An invalid document counts too if it has a name, since each of its slices claims one. */
	list_each (document, &file->documents) {
		const struct stack_size size = resolved_size(document, parents);

		if (document->stack->name &&
		    stack_size_count(&size, document->stack, document->root, &with_file, &report) <
			    0) {
			entry->value = spec_file_oversized(file->path, &problems);
			spec_file_free(file);
			return;
		}
	}
	*total = with_file;
}

void size_limits_apply(struct spec_files *files)
{
	struct ranking ranking = { 0 };
	struct spec_size total = { 0 };
	struct map parents = { 0 };

	find_parents(files, &parents);
	list_each (entry, &files->by_path)
		*list_add(&ranking) = (struct ranked_file){ entry,
							    cost_of(entry->value, &parents) };
	if (ranking.count > 1)
		qsort(ranking.items, ranking.count, sizeof(*ranking.items), compare_costs);
	list_each (ranked, &ranking)
		admit(ranked->entry, &parents, &total);
	free(ranking.items);
	map_release_with(&parents, free);
}

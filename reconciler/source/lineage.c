#include "source/lineage.h"

#include "base/text.h"

void lineage_release(struct lineage *lineage)
{
	list_each (base, lineage) {
		free(base->name);
		free(base->file);
	}
	free(lineage->items);
	*lineage = (struct lineage){ 0 };
}

/* The base that has the problem's text, or NULL. */
static const struct base *base_of(const struct lineage *lineage, const struct problem *problem)
{
	unsigned depth = problem->inherited.depth;

	return depth > 0 && depth <= lineage->count ? &lineage->items[depth - 1] : NULL;
}

/* Frees the text. */
static void extend_hint(struct problem *problem, char *more)
{
	owned(char) text = more;

	text_move(&problem->hint,
		  problem->hint ? text_format("%s (%s)", problem->hint, text) : take(text));
}

void lineage_blame_base(const struct lineage *lineage, const char *stack, struct problem *problem)
{
	const struct base *base = base_of(lineage, problem);

	if (!base)
		return;
	if (stack)
		extend_hint(problem, text_format("stack '%s' inherits this", stack));
	text_set(&problem->file, base->file);
	problem->line = problem->inherited.line;
	problem->column = problem->inherited.column;
	problem->inherited = (struct inherited_at){ 0 };
}

void lineage_name_base(const struct lineage *lineage, struct problem *problem)
{
	const struct base *base = base_of(lineage, problem), *nearest = lineage->items;

	if (base)
		extend_hint(problem, text_format("this is inherited from '%s', at %s:%u",
						 base->name, base->file, problem->inherited.line));
	else if (nearest)
		extend_hint(problem, text_format("the stack extends '%s', at %s:%u", nearest->name,
						 nearest->file, nearest->line));
}

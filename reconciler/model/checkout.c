#include "model/checkout.h"

#include "base/text.h"
#include "spec/stack/build.h"
#include "spec/stack/sources.h"

static void add_part(const struct stack *spec, const struct service *service,
		     struct checkout_parts *parts)
{
	const struct source *source = service_source(spec, service);

	if (source)
		*list_add(parts) = (struct checkout_part){ service, source,
							   service_build(spec, service) };
}

void checkout_list_parts(const struct stack *spec, struct checkout_parts *parts)
{
	add_part(spec, NULL, parts);
	list_each (service, &spec->services)
		add_part(spec, service, parts);
}

void checkout_parts_release(struct checkout_parts *parts)
{
	free(parts->items);
}

bool checkout_encloses(const struct source *outer, const struct source *inner)
{
	const char *rest = text_after(inner->path, outer->path);

	return text_equal(outer->path, ".") || (rest && (!*rest || *rest == '/'));
}

static int check_pair(const struct checkout_part *a, const struct checkout_part *b,
		      struct error *err)
{
	owned(char) first = source_describe(a->source);
	owned(char) second = source_describe(b->source);

	if (!text_equal(a->source->repo, b->source->repo) ||
	    !text_equal(a->source->ref, b->source->ref))
		return error_set(err, FAULT_INPUT,
				 "the sources %s and %s are not of one repository and ref", first,
				 second);
	if (a->build && b->build && a->build != b->build && checkout_encloses(a->source, b->source))
		return error_set(err, FAULT_INPUT,
				 "two builds, of the sources %s and %s, would share a directory",
				 first, second);
	return 0;
}

int checkout_check_sources(const struct stack *spec, struct error *err)
{
	scoped(checkout_parts) parts = { 0 };

	checkout_list_parts(spec, &parts);
	list_each (a, &parts)
		list_each (b, &parts)
			if (check_pair(a, b, err) < 0) {
				error_wrap(err, "the stack cannot have a checkout");
				return error_hint(err, "without one, 'paddock diff' gives a patch "
						       "of each source");
			}
	return 0;
}

struct source checkout_source(const struct stack *spec)
{
	scoped(checkout_parts) parts = { 0 };

	checkout_list_parts(spec, &parts);
	if (parts.count == 0)
		return (struct source){ "." };
	return (struct source){ ".", parts.items[0].source->repo, parts.items[0].source->ref };
}

const char *checkout_basis(const struct release *release)
{
	const struct source whole = checkout_source(release->spec);

	return release_source_commit(release, &whole);
}

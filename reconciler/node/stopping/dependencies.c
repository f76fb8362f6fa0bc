#include "node/stopping/dependencies.h"

#include "base/text.h"

static struct pairs *all_before(struct dependencies *dependencies, const char *service)
{
	if (!map_get(&dependencies->services, service))
		map_put(&dependencies->services, service, xalloc(sizeof(struct pairs)));
	return map_get(&dependencies->services, service);
}

bool dependencies_is_after(const struct dependencies *dependencies, const char *later,
			   const char *earlier)
{
	const struct pairs *before = map_get(&dependencies->services, later);

	return before && pairs_get(before, earlier);
}

/*
 * Makes `later`, and all that comes after it, come after `earlier` and all that comes before that.
 */
static void add(struct dependencies *dependencies, const char *later, const char *earlier)
{
	if (text_equal(later, earlier) || dependencies_is_after(dependencies, later, earlier) ||
	    dependencies_is_after(dependencies, earlier, later))
		return;

	struct pairs *own = all_before(dependencies, later);

	pairs_set(own, earlier, "");
	pairs_extend(own, all_before(dependencies, earlier));
	list_each (other, &dependencies->services)
		if (pairs_get(other->value, later))
			pairs_extend(other->value, own);
}

void dependencies_add_spec(struct dependencies *dependencies, const struct stack *spec)
{
	list_each (service, &spec->services)
		list_each (earlier, &service->after)
			add(dependencies, service->name, *earlier);
}

void dependencies_add_all(struct dependencies *dependencies, const struct dependencies *more)
{
	list_each (service, &more->services)
		list_each (earlier, (const struct pairs *)service->value)
			add(dependencies, service->key, earlier->key);
}

void dependencies_add_json(struct dependencies *dependencies, const json_t *json)
{
	const char *later = NULL;
	json_t *before = NULL;

	json_object_foreach ((json_t *)json, later, before)
		json_each (earlier, before)
			if (json_is_string(earlier))
				add(dependencies, later, json_string_value(earlier));
}

json_t *dependencies_to_json(const struct dependencies *dependencies)
{
	json_t *json = json_object();

	list_each (service, &dependencies->services) {
		json_t *before = json_array();

		list_each (earlier, (const struct pairs *)service->value)
			json_array_append_new(before, json_text(earlier->key));
		json_object_set_new(json, service->key, before);
	}
	return json;
}

void dependencies_release(struct dependencies *dependencies)
{
	list_each (service, &dependencies->services)
		pairs_release(service->value);
	map_release_with(&dependencies->services, free);
}

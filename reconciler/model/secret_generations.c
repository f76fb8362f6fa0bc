#include "model/secret_generations.h"

#include <limits.h>

#include "base/text.h"

static unsigned generation(const struct record *record, const char *name)
{
	const char *text = pairs_get(&record->secret_generations, name);
	uint64_t number = 0;

	return text && text_to_number(text, UINT_MAX, &number) ? (unsigned)number : 0;
}

void secret_generation_raise(struct record *record, const char *name)
{
	pairs_setf(&record->secret_generations, name, "%u", generation(record, name) + 1);
}

unsigned secret_generation_of(const struct record *record, const struct service *service)
{
	unsigned sum = 0;

	list_each (secret, &record->release->spec->secrets)
		if (service_has_secret(service, secret->name))
			sum += generation(record, secret->name);
	return sum;
}

void secret_generations_drop_leftovers(struct record *record)
{
	for (size_t i = record->secret_generations.count; i-- > 0;) {
		owned(char) name = text_copy(record->secret_generations.items[i].key);

		if (!stack_secret(record->release->spec, name))
			pairs_remove(&record->secret_generations, name);
	}
}

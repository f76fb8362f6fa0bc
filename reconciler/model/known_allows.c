#include "model/known_allows.h"

#include "base/text.h"

/* A key is "STACK/SERVICE" with a list of names, or a stack's name or this without one. */
#define EVERY_STACK "*"

void known_allows_set(struct pairs *known, const char *stack, const char *service,
		      const struct strings *allowed)
{
	owned(char) key = text_format("%s/%s", stack, service);
	owned(char) names = strings_join(allowed, " ");

	pairs_set(known, key, names);
}

void known_allows_close(struct pairs *known, const char *stack)
{
	pairs_set(known, stack ? stack : EVERY_STACK, "");
}

bool known_allows_exclude(const struct pairs *known, const char *stack, const char *service,
			  const char *linker)
{
	owned(char) key = text_format("%s/%s", stack, service);
	const char *names = pairs_get(known, key);
	scoped(strings) allowed = { 0 };

	if (!names)
		return pairs_get(known, stack) || pairs_get(known, EVERY_STACK);
	strings_split(&allowed, names, " ");
	return !strings_contain(&allowed, linker);
}

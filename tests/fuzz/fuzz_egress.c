/* One entry of `egress`. Its one spelling stays as it is, and the proxy can read it. */
#include "fuzz.h"

#include "helpers/egress/rules.h"
#include "spec/stack/egress.h"

static void fuzz(const char *bytes UNUSED, size_t size UNUSED, const char *text)
{
	owned(char) entry = text_copy(text);
	scoped(strings) allowed = { 0 };
	scoped(rules) rules = { 0 };
	scoped(error) err = { 0 };

	if (type_egress.refine(&entry, &err) < 0)
		return;
	strings_add(&allowed, entry);
	assert(type_egress.refine(&entry, &err) == 0 && text_equal(entry, allowed.items[0]));
	assert(egress_covers(&allowed, entry));

	owned(char) written = text_format("version 1\n%s %s\n",
					  egress_is_address(entry) ? "private" : "allow", entry);

	assert(rules_parse(written, &rules, &err) == 0 && rules.count == 1);
}

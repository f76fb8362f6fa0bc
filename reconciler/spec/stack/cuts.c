#include "spec/stack/cuts.h"

#include "base/text.h"

void cuts_add(struct cuts *cuts, const char *path, const char *format, ...)
{
	struct cut *cut = list_add(cuts);

	strings_split(&cut->path, path, ".");
	cut->message = TEXT_FROM_ARGUMENTS(format);
}

void cuts_hint(struct cuts *cuts, const char *hint)
{
	cuts->items[cuts->count - 1].hint = hint;
}

void cuts_refuse(const struct cuts *cuts, const struct yaml_node *document, struct report *report)
{
	list_each (cut, cuts) {
		const struct yaml_node *owner = NULL, *value = document;

		list_each (key, &cut->path) {
			owner = value;
			value = yaml_node_get(owner, *key);
		}
		if (!owner || !value)
			continue;
		report_at(report,
			  yaml_node_key_position(owner, cut->path.items[cut->path.count - 1]), "%s",
			  cut->message);
		if (cut->hint)
			report_hint(report, "%s", cut->hint);
	}
}

void cuts_release(struct cuts *cuts)
{
	list_each (cut, cuts) {
		strings_release(&cut->path);
		free(cut->message);
	}
	free(cuts->items);
	*cuts = (struct cuts){ 0 };
}

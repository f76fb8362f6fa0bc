#include "source/link_resolution.h"

#include "base/text.h"
#include "source/link_targets.h"
#include "spec/stack/inherit.h"
#include "spec/stack/link_ports.h"
#include "spec/stack/links.h"
#include "spec/stack/positions.h"

/* One stack whose links are being checked. */
struct linking {
	const struct link_targets *targets;
	const struct yaml_node *root;
	const char *linker; /* the name that its targets must allow */
	struct report report;
};

static void check_target(struct linking *linking, const char *what, const char *target,
			 struct position at)
{
	scoped(error) err = { 0 };

	if (link_targets_check(linking->targets, target, linking->linker, &err) == 0)
		return;
	report_at(&linking->report, at, "%s '%s', %s", what, target, err.text);
	if (err.hint)
		report_hint(&linking->report, "%s", err.hint);
}

static void check_targets(struct linking *linking, const struct stack *spec)
{
	list_each (link, &spec->links) {
		owned(char) what = text_format("link '%s' leads to", link->name);

		check_target(linking, what, link->to, link_position(linking->root, link->name));
	}
	list_each (entry, &spec->children.links)
		if (!links_find(&spec->links, *entry))
			check_target(linking, "'children.links' lists", *entry,
				     children_key_position(linking->root, "links"));
}

static void give_ports(struct linking *linking, struct stack *draft)
{
	scoped(cuts) cuts = { 0 };

	link_ports_complete(draft, &linking->targets->ports, &cuts);
	list_each (cut, &cuts)
		report_at(&linking->report, link_position(linking->root, cut->path.items[1]), "%s",
			  cut->message);
}

/* A request does not spell these links out, so it would lose one that clashes without a word. */
static void check_default_links(struct linking *linking, const struct stack *parent)
{
	const struct inheritance inheritance = { parent, parent->children.defaults,
						 children_key_position(linking->root, "defaults") };
	scoped(cuts) cuts = { 0 };

	if (!yaml_node_get(inheritance.defaults, "links"))
		return;

	owned(stack) child = inherit(&inheritance, NULL, parent->name, &linking->report);

	link_ports_complete(child, &linking->targets->ports, &cuts);
	list_each (cut, &cuts)
		report_at(&linking->report, inheritance.at, "in a child, %s", cut->message);
}

/* Returns the release with a port for each link, or NULL after adding the problems. */
static struct release *resolve(const struct link_targets *targets, const struct release *release,
			       struct problems *problems)
{
	const struct stack *spec = release->spec;
	const struct spec_document *document = map_get(&targets->documents, spec->name);
	scoped(problems) of_further_slice = { 0 };
	struct linking linking = {
		targets,
		document->root,
		spec->parent ? spec->parent : document->stack->name,
		{ release->file, release->terms.slice > 1 ? &of_further_slice : problems },
	};

	check_targets(&linking, spec);
	if (linking.report.count > 0)
		return NULL;

	owned(stack) draft = stack_draft(spec);

	give_ports(&linking, draft);
	check_default_links(&linking, spec);
	if (linking.report.count > 0)
		return NULL;
	stack_seal(draft);
	return release_new(draft, &release->terms, &release->sources, release->revision,
			   release->spec_directory, release->file);
}

/* What stands for an invalid parent needs its links, since `children.links` may name them. */
static void complete_invalid_parents(const struct link_targets *targets, struct desired *desired)
{
	list_each (entry, &desired->parents) {
		const struct spec_document *document = map_get(&targets->documents, entry->key);
		struct stack *parent = entry->value;
		scoped(pairs) links = { 0 };

		if (!document || document->valid || parent->digest)
			continue;
		/* The links that it has then are a template's, which that key may replace. */
		if (document_misspells(document->root, "links"))
			continue;
		links_list_targets(&document->stack->links, &links);
		links_from_targets(&parent->links, &links);
	}
}

void link_resolution_apply(const struct map *files, struct desired *desired)
{
	scoped(link_targets) targets = { 0 };

	link_targets_read(&targets, files, &desired->releases);
	/* Go backwards, because a refused release is removed. */
	for (size_t i = desired->releases.count; i-- > 0;) {
		owned(release) release = release_ref(desired->releases.items[i].value);
		const char *name = release->spec->name;

		if (release->spec->links.count == 0 && release->spec->children.links.count == 0)
			continue;

		struct release *resolved = resolve(&targets, release, &desired->problems);

		release_free(resolved ? map_put(&desired->releases, name, resolved) :
					map_remove(&desired->releases, name));
	}
	complete_invalid_parents(&targets, desired);
	pairs_extend(&desired->allows, &targets.allows);
	pairs_extend(&desired->link_ports, &targets.ports);
}

#include "plan/allowance.h"

#include "base/text.h"
#include "model/known_allows.h"
#include "spec/stack/audience.h"
#include "spec/stack/image.h"

/* A renamed parent keeps its old name until its children are gone, so both count. */
static const struct stack *find_parent(const struct desired *main, const char *name)
{
	if (map_get(&main->parents, name))
		return map_get(&main->parents, name);
	list_each (entry, &main->parents)
		if (text_equal(((const struct stack *)entry->value)->renamed_from, name) ||
		    text_equal(pairs_get(&main->renames, entry->key), name))
			return entry->value;
	return NULL;
}

struct allowance allowance_of(const struct situation *situation, const struct record *record)
{
	const struct desired *main = situation->desired ? situation->desired :
							  situation->last_fetched;
	const struct release *release = record->release;
	const struct release *declared = main ? map_get(&main->releases, record->name) : NULL;
	const char *name = release->spec->parent;
	const struct stack *parent = name && main ? find_parent(main, name) : NULL;
	struct allowance allowance = { .limits = situation->limits,
				       .stack = record->name,
				       .allows = main ? &main->allows : NULL };

	if (declared && record_is_version_of(record, declared))
		allowance.declared = declared;
	if (main && release->terms.origin.kind == ORIGIN_MAIN)
		allowance.says_team = strings_contain(&main->invalid_team_stacks, record->name);
	if (parent) {
		allowance.children = &parent->children;
		allowance.bounds = bounds_of_parent(parent);
	} else if (name && main && main->knows_parents) {
		/* The parent is undeclared, and may be held. Its children lose their grants. */
		static const struct children none;
		static const struct strings no_directories;

		allowance.bounds = bounds_of_children(&none);
		allowance.bounds.parent = name;
		allowance.bounds.etc = &no_directories;
	} else if (!name && release->terms.origin.kind != ORIGIN_MAIN && situation->host_children) {
		allowance.children = situation->host_children;
		allowance.bounds = bounds_of_children(situation->host_children);
	}
	return allowance;
}

static struct capacity allowed_shared_cap(const struct allowance *allowance,
					  const struct terms *terms)
{
	struct capacity shared = capacity_or(&terms->shared_cap, &allowance->bounds.capacity);

	capacity_lower(&shared, &allowance->bounds.capacity);
	/* Siblings share no disk, and the release's own cap is bounded already. */
	shared.disk_bytes = terms->shared_cap.disk_bytes;
	return shared;
}

static bool allows_private(const struct allowance *allowance, const char *address)
{
	return !allowance->limits || strings_contain(&allowance->limits->egress, address);
}

static bool terms_are_allowed(const struct allowance *allowance, const struct terms *terms)
{
	const struct capacity shared = allowed_shared_cap(allowance, terms);

	list_each (address, &terms->private_egress)
		if (!allows_private(allowance, *address))
			return false;
	return capacity_equal(&shared, &terms->shared_cap);
}

static void cut_terms(const struct allowance *allowance, const struct terms *terms,
		      struct terms *cut)
{
	terms_copy(cut, terms);
	cut->restricted = true;
	cut->shared_cap = allowed_shared_cap(allowance, terms);
	list_each (address, &terms->private_egress)
		if (!allows_private(allowance, *address))
			strings_remove(&cut->private_egress, *address);
}

static bool has_lost_allow(const struct allowance *allowance, const struct service *service,
			   const char *linker)
{
	return !allowance->declared && allowance->allows &&
	       known_allows_exclude(allowance->allows, allowance->stack, service->name, linker);
}

static bool allows_are_kept(const struct allowance *allowance, const struct stack *spec)
{
	list_each (service, &spec->services)
		list_each (linker, &service->allow)
			if (has_lost_allow(allowance, service, *linker))
				return false;
	return true;
}

static void cut_allows(const struct allowance *allowance, struct stack *draft)
{
	list_each (service, &draft->services) {
		scoped(strings) linkers = { 0 };

		strings_extend(&linkers, &service->allow);
		list_each (linker, &linkers)
			if (has_lost_allow(allowance, service, *linker))
				strings_remove(&service->allow, *linker);
	}
}

static bool must_become_private(const struct allowance *allowance, const struct stack *spec)
{
	return allowance->says_team && !stack_is_private(spec);
}

struct release *allowance_cut(const struct allowance *allowance, const struct release *release)
{
	/* What is declared today was cut down by the same bounds when it was read. */
	if (!release || release_equal(release, allowance->declared))
		return NULL;

	scoped(strings) secrets = { 0 };
	const struct bounds own = allowance->declared ?
					  bounds_of_declaration(allowance->declared->spec,
								&secrets) :
					  (struct bounds){ 0 };
	const struct bounds *declared = allowance->declared ? &own : NULL;
	const struct bounds *given = allowance->bounds.egress ? &allowance->bounds : NULL;

	if (bounds_are_kept(given, allowance->limits, release->spec) &&
	    (!declared || bounds_are_kept(declared, NULL, release->spec)) &&
	    allows_are_kept(allowance, release->spec) &&
	    !must_become_private(allowance, release->spec) &&
	    terms_are_allowed(allowance, &release->terms))
		return NULL;

	owned(stack) draft = stack_draft(release->spec);
	scoped(terms) terms = { 0 };
	scoped(cuts) cuts = { 0 };

	if (declared)
		bounds_apply(declared, NULL, draft, &cuts);
	bounds_apply(given, allowance->limits, draft, &cuts);
	cut_allows(allowance, draft);
	if (must_become_private(allowance, draft))
		draft->access = AUDIENCE_TEAM;
	stack_seal(draft);
	cut_terms(allowance, &release->terms, &terms);
	return release_new(draft, &terms, &release->sources, release->revision,
			   release->spec_directory, release->file);
}

static bool stays_root(const struct allowance *allowance, const struct release *release,
		       const char *service)
{
	if (!service_is_root(release->spec, service))
		return false;

	owned(release) cut = allowance_cut(allowance, release);

	return !cut || service_is_root(cut->spec, service);
}

int allowance_check_root(const struct allowance *allowance, const struct release *release,
			 const char *service, struct error *err)
{
	const char *name = release->spec->name, *parent = release->spec->parent;

	if (allowance->limits && !allowance->limits->root) {
		error_set(err, FAULT_DENIED, "this host allows no root in stacks");
		return error_hint(err, "its file has 'limits.root: false'");
	}
	if ((!parent && release->terms.origin.kind == ORIGIN_MAIN) || allowance->bounds.root ||
	    stays_root(allowance, release, service))
		return 0;
	if (!parent) {
		error_set(err, FAULT_DENIED, "the host allows no root in stack '%s'", name);
		return error_hint(err, "that takes 'children.root: true' in the host's file");
	}
	if (!allowance->bounds.parent) {
		error_set(err, FAULT_TRANSIENT, "cannot tell whether parent '%s' allows root",
			  parent);
		return error_hint(err, "'paddock status' shows why its spec cannot be read");
	}
	error_set(err, FAULT_DENIED, "parent '%s' allows no root in stack '%s'", parent, name);
	return error_hint(err, "that takes 'children.root: true' in the parent, or a service that "
			       "has 'user: root' in both");
}

bool allowance_has_image(const struct allowance *allowance, const char *reference)
{
	return !allowance->limits || images_allow(&allowance->limits->images, reference);
}

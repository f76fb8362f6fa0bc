#include "plan/restriction.h"

#include "base/text.h"
#include "plan/allowance.h"
#include "plan/grants.h"
#include "plan/takeover.h"
#include "spec/stack/diff.h"

/*
 * The keys that node/apply/restrict.c can tighten while the services run. A change of any other key
 * stops the stack, so a new kind of grant is safe even if nobody lists it here.
 */
static bool changes_in_place(const char *key)
{
	static const char *const keys[] = {
		"ttl",		"egress",	   "control",	     "build.egress",
		"capacity.cpu", "capacity.memory", "capacity.tasks", "allow",
		"access",	"domains"
	};

	return text_index(key, keys, ARRAY_SIZE(keys)) >= 0 || text_after(key, "github.") ||
	       text_after(key, "links.") || text_after(key, "gateways") ||
	       text_after(key, "children.");
}

static bool follows_from_secrets(const char *key)
{
	return text_after(key, "secrets.") || text_after(key, "env.") ||
	       text_after(key, "mounts.") || text_equal(key, "build.secrets") ||
	       text_equal(key, "build.env");
}

static void list_changed_keys(const struct stack *before, const struct stack *after,
			      struct strings *keys)
{
	stack_diff(before, after, keys);
	list_each (service, &before->services)
		service_diff(before, service, after, stack_service(after, service->name), keys,
			     keys);
}

/*
 * Notes what one release loses by being cut down. A release that has not been ready may still be
 * building, with no secret handed out yet, so the executor decides whether losing one stops it.
 */
static void compare(const struct release *whole, const struct release *cut, bool proven,
		    struct restriction *restriction, struct strings *losses)
{
	scoped(strings) keys = { 0 };
	scoped(strings) grants = { 0 };

	if (!cut)
		return;
	list_changed_keys(whole->spec, cut->spec, &keys);
	grants_between(cut->spec, whole->spec, &grants);
	list_each (grant, &grants)
		strings_add_once(losses, *grant);
	list_each (key, &keys) {
		owned(char) loss = text_format("its former '%s'", *key);

		if (!changes_in_place(*key) && (proven || !follows_from_secrets(*key)))
			restriction->stops = true;
		if (text_equal(*key, "ttl") || text_equal(*key, "control") ||
		    text_after(*key, "capacity."))
			strings_add_once(losses, loss);
		if (text_equal(*key, "publish") || text_after(*key, "ports."))
			strings_add_once(losses,
					 "a published port with 'access: team' and no front");
	}
	if (!capacity_equal(&whole->terms.shared_cap, &cut->terms.shared_cap))
		strings_add_once(losses, "the former ceiling of its parent's children");
	if (!strings_equal(&whole->terms.private_egress, &cut->terms.private_egress))
		strings_add_once(losses, "a private address");
}

/*
 * A forbidden image loses its pin. The next start then has to look it up, and is refused. For a
 * base image, the executor refuses what was built from it.
 */
static void check_images(const struct allowance *allowance, const struct record *record,
			 struct restriction *restriction, struct strings *losses)
{
	scoped(strings) references = { 0 };

	strings_extend(&references, &record->base_images);
	list_each (pin, &record->images)
		strings_add_once(&references, pin->key);
	list_each (reference, &references) {
		if (allowance_has_image(allowance, *reference))
			continue;
		strings_add(&restriction->images, *reference);
		strings_addf(losses, "image %s", *reference);
		restriction->stops = true;
	}
}

/* Returns why the record needs restricting, for the caller to free; or NULL. */
static char *find_restriction(const struct stack_view *view, const char *lack_of_room,
			      struct restriction *restriction)
{
	const struct record *record = view->record;
	struct allowance allowance = allowance_of(view->situation, record);
	scoped(strings) losses = { 0 };

	/* While a rename has to wait, the stack's own spec is the one under its new name. */
	if (!allowance.declared && record->was_lasting)
		allowance.declared = takeover_successor(view);
	restriction->release = allowance_cut(&allowance, record->release);
	restriction->fallback = allowance_cut(&allowance, record->fallback);
	compare(record->release, restriction->release, record_is_proven(record), restriction,
		&losses);
	compare(record->fallback, restriction->fallback, true, restriction, &losses);
	check_images(&allowance, record, restriction, &losses);
	if (lack_of_room) {
		restriction->suspended = text_copy(lack_of_room);
		restriction->stops = true;
		return text_copy(lack_of_room);
	}
	if (!restriction->release && !restriction->fallback && restriction->images.count == 0)
		return NULL;

	owned(char) list = strings_join(&losses, ", ");

	return text_format("no longer allowed: %.400s",
			   losses.count > 0 ? list : "part of its spec");
}

/*
 * Siblings share one ceiling, which a rollback would lower again if it has been raised since the
 * fallback. Returns the fallback with the newer ceiling, for the caller to free; or NULL.
 */
static struct release *raise_fallback_shared_cap(const struct record *record)
{
	const struct release *fallback = record->fallback;
	scoped(terms) terms = { 0 };

	terms_copy(&terms, &fallback->terms);
	capacity_raise(&terms.shared_cap, &record->release->terms.shared_cap);
	if (!fallback->spec->parent ||
	    capacity_equal(&terms.shared_cap, &fallback->terms.shared_cap))
		return NULL;
	return release_new(fallback->spec, &terms, &fallback->sources, fallback->revision,
			   fallback->spec_directory, fallback->file);
}

/*
 * A rollback drops the failed release from the record, after which nothing would tell of a process
 * that still holds one of its grants. So those go first, and one that cannot be taken in place
 * stops the stack. For a secret the executor decides that, by whether it was really handed out.
 */
static char *find_rollback_restriction(const struct record *record, struct restriction *restriction)
{
	scoped(strings) losses = { 0 };

	restriction->release = allowance_cut(&(struct allowance){ .declared = record->fallback },
					     record->release);
	compare(record->release, restriction->release, false, restriction, &losses);
	restriction->fallback = raise_fallback_shared_cap(record);
	if (restriction->release)
		return text_copy("the failed update gives up what it was granted");
	return restriction->fallback ? text_copy("the rollback keeps the ceiling that it shares") :
				       NULL;
}

void restriction_plan(const struct stack_view *view, const char *lack_of_room)
{
	const struct record *record = view->record;
	const struct action *planned = map_get(&view->plan->actions, view->name);
	scoped(restriction) restriction = { 0 };

	if (!record_is_in_service(record) || (planned && action_ends_stack(planned->kind)))
		return;

	owned(char) why = find_restriction(view, lack_of_room, &restriction);

	if (!why && planned && planned->kind == ACTION_ROLLBACK)
		why = find_rollback_restriction(record, &restriction);
	if (!why && record->restricting == RESTRICTING_NOTHING)
		return;
	/* An update is still worth showing. Any other step is planned anew afterwards. */
	if (planned && planned->release && planned->release == view->wanted && !lack_of_room)
		defer_action(view, "restricted first; %s", why ? why : "that is under way");
	else
		action_free(map_remove(&view->plan->actions, view->name));
	if (!why && !back_off_is_over(view, record->retry_at))
		return;

	struct action *action = add_record_action(view, ACTION_RESTRICT, "%s",
						  why ? why : "finishing the restriction");

	action->restriction = restriction;
	restriction = (struct restriction){ 0 };
	if (view->situation->desired)
		text_set(&action->source, view->situation->desired->revision);
}

#include "routes/route_access.h"

#include "base/text.h"
#include "routes/turn_access.h"

int route_access_check_kind(const struct caller *caller, const struct route *route,
			    struct error *err)
{
	if (!caller->session_id || route->people != PERSON_NONE)
		return 0;
	error_set(err, FAULT_DENIED, "no role of a person allows this");
	return error_hint(err, "it needs root, or an API key");
}

static int refuse_role(const struct caller *caller, enum person_role needed, struct error *err)
{
	static const char *const ways[] = {
		[PERSON_VIEWER] = "a viewer is whoever may read the repository",
		[PERSON_DEVELOPER] = "a developer is whoever may write to the repository",
		[PERSON_ADMIN] = "an admin is a login that the host's 'console.admins' lists",
	};

	error_set(err, FAULT_DENIED, "this needs the role %s, and %s has the role %s",
		  person_role_name(needed), caller->actor, person_role_name(caller->person));
	return error_hint(err, "%s", ways[needed]);
}

static bool also_admits(const struct route_parts *parts, const struct caller *caller,
			const struct route *route, const char *stack)
{
	return route->also_admits && route->also_admits(parts, caller, stack);
}

/* For a person only `people` counts, and never `access`. */
static int check_person(const struct route_parts *parts, const struct caller *caller,
			const struct route *route, const char *parameter, struct error *err)
{
	bool is_for_previews = route->people == PERSON_DEVELOPER &&
			       text_after(route->path, "/v1/stacks/*");

	if (route_access_check_kind(caller, route, err) < 0)
		return -1;
	if (caller->person == PERSON_ADMIN)
		return 0;
	if (is_for_previews && !stack_is_preview(parts, parameter) &&
	    !also_admits(parts, caller, route, parameter)) {
		refuse_role(caller, PERSON_ADMIN, err);
		return error_wrap(err, "'%s' is not a preview", parameter);
	}
	return caller->person >= route->people ? 0 : refuse_role(caller, route->people, err);
}

int route_access_check(const struct route_parts *parts, const struct caller *caller,
		       const struct route *route, const char *parameter, struct error *err)
{
	if (caller->session_id)
		return check_person(parts, caller, route, parameter, err);
	if (turn_access_allows(parts, caller, route, parameter) ||
	    also_admits(parts, caller, route, parameter))
		return 0;
	if (route->outlasts_stack)
		return caller_check_logs(parts, caller, route->access, parameter, err);
	return caller_check(parts, caller, route->access, parameter, err);
}

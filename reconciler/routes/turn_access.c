#include "routes/turn_access.h"

#include "base/text.h"
#include "routes/run_stack_access.h"
#include "spec/yaml/limits.h"
#include "workflow/runs.h"

enum target { OWN = 1 << 0, FORK = 1 << 1 };

static unsigned count_one(const json_t *body UNUSED)
{
	return 1;
}

static unsigned count_starts(const json_t *body)
{
	return text_equal(json_get_text(body, "verb"), verb_name(VERB_STOP)) ? 0 : 1;
}

/* The handler refuses a number that is out of range. */
static unsigned count_forks(const json_t *body)
{
	int64_t count = json_get_number(body, "count");

	return count >= 1 && count <= LIMIT_SLICES ? (unsigned)count : 1;
}

/* A restore stops its stack, which would end the turn, so only a fork can be restored. */
static const struct turn_route {
	const char *method, *path;
	unsigned targets;
	unsigned (*count)(const json_t *body); /* how many actions the call is; NULL for none */
} turn_routes[] = {
	{ "POST", "/v1/stacks/*/turn/try", OWN, count_one },
	{ "POST", "/v1/stacks/*/fork", OWN, count_forks },
	{ "POST", "/v1/stacks/*/service", OWN | FORK, count_starts },
	{ "POST", "/v1/stacks/*/restart", OWN | FORK, count_one },
	{ "POST", "/v1/stacks/*/checkpoints", OWN | FORK, count_one },
	{ "GET", "/v1/stacks/*/checkpoints", OWN | FORK },
	{ "DELETE", "/v1/stacks/*/checkpoints", OWN | FORK },
	{ "POST", "/v1/stacks/*/restore", FORK, count_one },
	{ "POST", "/v1/stacks/*/verify", FORK },
	{ "POST", "/v1/stacks/*/exec", FORK },
	{ "GET", "/v1/stacks/*/diff", FORK },
	{ "DELETE", "/v1/stacks/*", FORK },
};

static const struct turn_route *find(const struct route *route)
{
	for (size_t i = 0; i < ARRAY_SIZE(turn_routes); i++)
		if (text_equal(turn_routes[i].method, route->method) &&
		    text_equal(turn_routes[i].path, route->path))
			return &turn_routes[i];
	return NULL;
}

bool turn_access_allows(const struct route_parts *parts, const struct caller *caller,
			const struct route *route, const char *stack)
{
	const struct turn_route *row = find(route);
	const struct record *record = row ? ledger_record(parts->ledger, stack) : NULL;

	if (!record || !runs_has_turn(parts->runs, caller->incarnation))
		return false;
	if (text_equal(record->incarnation, caller->incarnation))
		return row->targets & OWN;
	return (row->targets & FORK) &&
	       run_stack_is_fork_of(parts->ledger, record->incarnation, caller->incarnation);
}

int turn_access_count(const struct route_parts *parts, const struct caller *caller,
		      const struct route *route, const json_t *body, struct error *err)
{
	const struct turn_route *row = find(route);

	if (!row || !row->count)
		return 0;
	return runs_count_actions(parts->runs, caller->incarnation, row->count(body), err);
}

int turn_access_confirm(const struct route_parts *parts, const struct caller *caller,
			struct error *err)
{
	if (!caller->incarnation || runs_has_turn(parts->runs, caller->incarnation))
		return 0;
	return error_set(err, FAULT_DENIED, "the turn that asked for this has ended");
}

/* One history: random events, and then calm, in which everything has to settle. */
#include <inttypes.h>

#include "base/text.h"
#include "simulation.h"

enum { EVENTS = 24, PASSES_TO_SETTLE = 30, START = 1000000 };

/* SplitMix64. */
static unsigned roll(struct simulation *simulation, unsigned sides)
{
	uint64_t bits = simulation->dice += 0x9e3779b97f4a7c15;

	bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
	bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
	return (unsigned)((bits ^ (bits >> 31)) % sides);
}

static void tell(const struct simulation *simulation, const char *what, const char *stack,
		 const char *detail)
{
	if (simulation->verbose)
		printf("%" PRId64 " %s %s %s\n", simulation->now - START, what, stack, detail);
}

static const struct setting *setting_of(const struct simulation *simulation)
{
	return &simulation->catalogue
			->settings[simulation->host][MAX(simulation->declared[PARENT], 0)];
}

/* As the reader would: an invalid file hides its stack, and a child needs its parent. */
static struct release *read_release(const struct simulation *simulation, int kind)
{
	if (simulation->declared[kind] == UNDECLARED || simulation->broken == kind ||
	    (kind >= FIRST_CHILD && !read_release(simulation, PARENT)))
		return NULL;
	return setting_of(simulation)->releases[kind][simulation->declared[kind]];
}

static void fetch(struct simulation *simulation, bool forge_answers)
{
	owned(char) revision = text_format("c%u", simulation->commits);
	struct desired *desired = desired_new(revision, "git:dev@example.test");
	bool has_parent = simulation->declared[PARENT] != UNDECLARED;

	for (int kind = 0; kind < NAMES; kind++) {
		struct release *release = read_release(simulation, kind);
		bool refused = !release && simulation->declared[kind] != UNDECLARED &&
			       (kind < FIRST_CHILD || has_parent);

		if (refused && kind >= PREVIEW)
			strings_add(&desired->unsure, names[kind]);
		else if (refused || simulation->broken == kind)
			problems_add(&desired->problems, "stacks/all.yaml", 1, 1, "invalid");
		if (!release || (kind == PREVIEW && !forge_answers))
			continue;
		map_put(&desired->releases, names[kind], release_ref(release));
		tell(simulation, "declared", names[kind], release->revision + 39);
	}
	if (has_parent && simulation->broken != PARENT)
		map_put(&desired->parents, names[PARENT],
			stack_ref(setting_of(simulation)->parent));
	desired->knows_pulls = forge_answers;
	desired_free(simulation->desired);
	simulation->desired = desired;
	tell(simulation, "fetched", revision, desired->problems.count ? "invalid" : "");
}

static void commit(struct simulation *simulation, unsigned changes)
{
	int *declared = simulation->declared;

	for (unsigned i = 0; i < changes; i++) {
		int kind = (int)roll(simulation, NAMES);

		declared[kind] = (int)roll(simulation, VERSIONS + 1) - 1;
		if (declared[kind] != UNDECLARED && (kind == SECOND || kind == RENAMED))
			declared[SECOND + RENAMED - kind] = UNDECLARED;
	}
	simulation->broken = roll(simulation, 6) ? UNDECLARED : (int)roll(simulation, PREVIEW);
	simulation->commits++;
	fetch(simulation, roll(simulation, 8) != 0);
}

static void advance(struct simulation *simulation, const struct action *action,
		    struct outcome outcome)
{
	const struct record *record = map_get(&simulation->records, action->stack);
	bool existed = record != NULL;
	enum record_state before = existed ? record->state : RECORD_WAITING;
	scoped(strings) touched = { 0 };

	tell(simulation, action_name(action->kind), action->stack, result_name(outcome.result));
	records_advance(&simulation->records, action, &outcome, simulation->now, &touched);
	list_each (key, &touched) {
		record = map_get(&simulation->records, *key);
		if (record && existed && text_equal(*key, action->stack))
			states_check_step(simulation, before, record->state);
		if (record)
			states_check_stored(simulation, record);
	}
	promises_check_data(simulation, action);
	grants_follow(simulation, action, outcome.result);
}

static void observe(struct simulation *simulation, const char *name, bool running)
{
	observed_stack_free(map_remove(&simulation->observed.stacks, name));
	if (!running)
		return;

	struct observed_stack *seen = xalloc(sizeof(*seen));

	*list_add(&seen->instances) = (struct instance){ .service = text_copy("api"),
							 .replica = 1,
							 .state = INSTANCE_RUNNING };
	map_put(&simulation->observed.stacks, name, seen);
}

static void finish(struct simulation *simulation, const char *key, struct outcome outcome)
{
	owned(action) action = map_remove(&simulation->under_way, key);

	advance(simulation, action, outcome);
	if (action->kind <= ACTION_REPAIR || action_ends_stack(action->kind))
		observe(simulation, action->stack,
			action->kind <= ACTION_REPAIR && outcome.result == RESULT_OK);
	if (action->kind == ACTION_RESTRICT &&
	    !simulation->machine[text_index(action->stack, names, NAMES)].running)
		observe(simulation, action->stack, false);
}

static void finish_all(struct simulation *simulation, enum result result)
{
	while (simulation->under_way.count > 0)
		finish(simulation, simulation->under_way.items[0].key,
		       (struct outcome){ .result = result });
}

/* Takes the action. */
static void begin(struct simulation *simulation, struct action *action)
{
	action->allotment.uid = ++simulation->incarnations;
	action->allotment.incarnation = text_format("%x", simulation->incarnations);
	action->allotment.snapshot = text_copy(action->allotment.incarnation);
	advance(simulation, action, (struct outcome){ .result = RESULT_STARTED });
	map_put(&simulation->under_way, action->stack, action);
	if (action->record_only)
		finish(simulation, action->stack, (struct outcome){ .result = RESULT_OK });
}

/* As the scheduler would. True if an action was cut short, which wakes the loop again. */
static bool start_planned(struct simulation *simulation, struct plan *plan, bool crowded)
{
	bool overtaken = false;

	list_each (entry, &plan->actions) {
		const struct action *busy = map_get(&simulation->under_way, entry->key);
		const struct action *action = entry->value;

		if (busy && action_is_urgent(action->kind) && !action_ends_stack(busy->kind) &&
		    busy->kind != action->kind) {
			finish(simulation, entry->key,
			       (struct outcome){ .result = RESULT_INTERRUPTED });
			overtaken = true;
		} else if (!busy &&
			   (!crowded || action_is_urgent(action->kind) || roll(simulation, 4))) {
			begin(simulation, take(entry->value));
		}
	}
	return overtaken;
}

/* One pass of the reconciler, which with `crowded` has room for only some actions. */
static bool pass(struct simulation *simulation, bool crowded)
{
	const struct situation situation = {
		.desired = simulation->desired,
		.records = &simulation->records,
		.observed = &simulation->observed,
		.limits = &simulation->catalogue->configs[simulation->host].limits,
		.keep_removed_s = KEEP_REMOVED_S,
		.now = simulation->now,
		.retried = &simulation->retried,
	};
	scoped(plan) plan = { 0 };

	plan_make(&situation, &plan);
	promises_check_plan(simulation, &plan);
	if (start_planned(simulation, &plan, crowded))
		pass(simulation, crowded);
	promises_check_records(simulation);
	grants_check(simulation);
	return plan.actions.count > 0;
}

static void finish_some(struct simulation *simulation)
{
	for (size_t i = simulation->under_way.count; i-- > 0;) {
		unsigned luck = roll(simulation, 12);
		enum result result = luck < 2 ? RESULT_FAILED :
				     luck < 3 ? RESULT_INTERRUPTED :
						RESULT_OK;

		if (luck < 11)
			finish(simulation, simulation->under_way.items[i].key,
			       (struct outcome){ .result = result,
						 .summary = "bad luck",
						 .transient = luck,
						 .lacks_data = luck == 1 &&
							       roll(simulation, 3) == 0 });
	}
}

static void ask(struct simulation *simulation, enum action_kind kind, const char *key)
{
	struct action *action = action_new(kind, key, "unix:root", simulation->desired->revision);
	const struct record *record = map_get(&simulation->records, key);

	action->record_only = kind == ACTION_CONFIRM || record->state == RECORD_EXPIRED;
	begin(simulation, action);
}

/* A user asks for kept data to be erased while the trail cannot be written, which is refused. */
static void erase_in_vain(struct simulation *simulation, const struct record *record)
{
	owned(char) key = record_key(record);

	ask(simulation, ACTION_ERASE, key);
	finish(simulation, key, (struct outcome){ .result = RESULT_FAILED, .never_began = true });
}

static void meddle(struct simulation *simulation)
{
	const struct entry *entry =
		&simulation->records.items[roll(simulation, simulation->records.count)];
	const struct record *record = entry->value;

	if (map_get(&simulation->under_way, entry->key) || !simulation->desired)
		return;
	if (record->hold.reason)
		ask(simulation, ACTION_CONFIRM, entry->key);
	else if (record->state == RECORD_EXPIRED ||
		 (record->expires && record->state == RECORD_READY))
		ask(simulation, ACTION_RENEW, entry->key);
	else if (record->state == RECORD_REMOVED)
		erase_in_vain(simulation, record);
	else
		observe(simulation, entry->key, false);
}

static void crash(struct simulation *simulation)
{
	tell(simulation, "crash", "", "");
	finish_all(simulation, RESULT_INTERRUPTED);
	desired_free(take(simulation->desired));
	/* The host's file is read at the start. */
	simulation->host = roll(simulation, 3) == 0;
	tell(simulation, "host", simulation->host ? "tight" : "wide", "");
	if (roll(simulation, 2))
		map_release_with(&simulation->observed.stacks, observed_stack_free);
}

static void happen(struct simulation *simulation)
{
	static const int64_t jumps_s[] = { 1, 5, 1000, 4000, 10000, -3000 };
	unsigned event = roll(simulation, 16);

	if (event < 4)
		commit(simulation, 1 + roll(simulation, 4));
	else if (event < 5)
		crash(simulation);
	else if (event < 7)
		simulation->now += jumps_s[roll(simulation, ARRAY_SIZE(jumps_s))];
	else if (event < 9 && simulation->records.count > 0)
		meddle(simulation);
	else
		finish_some(simulation);
}

static void settle(struct simulation *simulation)
{
	finish_all(simulation, RESULT_INTERRUPTED);
	simulation->broken = UNDECLARED;
	simulation->host = 0;
	/* The last version asks for nothing that could be refused. */
	for (int kind = FIRST_CHILD; kind < PREVIEW; kind++)
		if (simulation->declared[kind] != UNDECLARED && !read_release(simulation, kind))
			simulation->declared[kind] = VERSIONS - 1;
	simulation->commits++;
	fetch(simulation, true);
	for (unsigned passes = 0;; passes++) {
		promise(simulation, passes < PASSES_TO_SETTLE,
			"every history ends in an empty plan");
		finish_all(simulation, RESULT_OK);
		strings_release(&simulation->retried);
		list_each (entry, &simulation->records)
			strings_add(&simulation->retried, entry->key);
		list_each (key, &simulation->retried) {
			const struct record *record = map_get(&simulation->records, *key);

			if (record->hold.reason)
				ask(simulation, ACTION_CONFIRM, *key);
		}
		if (!pass(simulation, false))
			break;
	}
	promises_check_settled(simulation);
}

void history_run(const struct catalogue *catalogue, uint64_t seed, bool verbose)
{
	struct simulation simulation = { .catalogue = catalogue,
					 .seed = seed,
					 .dice = seed,
					 .verbose = verbose,
					 .now = START,
					 .observed.known = true };

	for (int kind = 0; kind < NAMES; kind++)
		simulation.declared[kind] = UNDECLARED;
	commit(&simulation, 2 * NAMES);
	for (unsigned i = 0; i < EVENTS; i++) {
		pass(&simulation, true);
		happen(&simulation);
	}
	settle(&simulation);

	desired_free(simulation.desired);
	map_release_with(&simulation.records, record_free);
	map_release(&simulation.under_way);
	observed_release(&simulation.observed);
	strings_release(&simulation.retried);
	strings_release(&simulation.lasting_data);
}

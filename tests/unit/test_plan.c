#include "base/text.h"
#include "plan/explain.h"
#include "plan/planner.h"
#include "support/specs.h"
#include "support/world.h"

#define FIRST "services: {api: {command: one}, mailer: {command: mail}}"
#define SECOND "services: {api: {command: two}, cache: {command: keep}}"
#define THIRD "services: {api: {command: three}}"

static const struct outcome ok = { .result = RESULT_OK };
static const struct outcome broken = { .result = RESULT_FAILED, .summary = "it broke" };
static const struct outcome unlucky = { .result = RESULT_FAILED, .transient = true };
static const struct outcome cut_short = { .result = RESULT_INTERRUPTED };

static void merge(struct world *world, const char *yaml)
{
	world_commit(world);
	if (yaml)
		world_declare(world, yaml);
}

static void assert_nothing_planned(const struct world *world)
{
	struct situation situation = world_situation(world);
	scoped(plan) plan = { 0 };

	plan_make(&situation, &plan);
	assert_int_equal(plan.actions.count, 0);
}

/* The plan for "shop" must be that action; it is carried out, and ends that way. */
static void step(struct world *world, const char *expected, struct outcome outcome)
{
	struct situation situation = world_situation(world);
	scoped(plan) plan = { 0 };

	plan_make(&situation, &plan);

	struct action *action = map_get(&plan.actions, "shop");

	assert_non_null(action);
	assert_string_equal(action_name(action->kind), expected);
	world_record(world, action, (struct outcome){ .result = RESULT_STARTED });
	world_record(world, action, outcome);
	world_observe(world, "shop", outcome.result == RESULT_OK);
	strings_release(&world->retried);
}

static const struct record *shop(const struct world *world)
{
	return map_get(&world->records, "shop");
}

static const char *api_command(const struct world *world)
{
	return stack_service(shop(world)->release->spec, "api")->command.argv.items[2];
}

static int with_shop_ready(void **state)
{
	struct world *world = *state = xalloc(sizeof(*world));

	world_init(world);
	merge(world, FIRST);
	step(world, "provision", ok);
	return 0;
}

static int without_world(void **state)
{
	world_release(*state);
	free(*state);
	return 0;
}

static void a_commit_that_changes_nothing_plans_nothing(void **state)
{
	merge(*state, "services:\n  mailer:\n    command: mail\n  api: {command: 'one'}\n");
	assert_nothing_planned(*state);
}

static void nothing_is_removed_unless_git_was_read_and_is_valid(void **state)
{
	struct world *world = *state;

	desired_free(take(world->desired));
	assert_nothing_planned(world);
	merge(world, NULL);
	problems_add(&world->desired->problems, "stacks/other.yaml", 1, 1, "broken");
	assert_nothing_planned(world);
	problems_release(&world->desired->problems);
	step(world, "destroy", ok);
	assert_null(shop(world));
}

static void drift_is_repaired_without_git_but_not_on_a_stale_view(void **state)
{
	struct world *world = *state;
	struct observed_stack *seen = map_get(&world->observed.stacks, "shop");

	desired_free(take(world->desired));
	seen->instances.items[0].state = INSTANCE_RESTARTING;
	assert_nothing_planned(world);
	seen->instances.items[0].state = INSTANCE_STOPPED;
	seen->stale = true;
	assert_nothing_planned(world);
	seen->stale = false;
	step(world, "repair", ok);
	assert_nothing_planned(world);
}

static void a_stop_on_request_is_no_drift(void **state)
{
	struct world *world = *state;
	struct observed_stack *seen = map_get(&world->observed.stacks, "shop");
	owned(action) stop = action_new(ACTION_SERVICE, "shop", "unix:root", NULL);

	stop->verb = VERB_STOP;
	stop->service = text_copy("api");
	world_record(world, stop, (struct outcome){ .result = RESULT_STARTED });
	seen->instances.items[0].state = INSTANCE_STOPPED;
	assert_nothing_planned(world);
	stop->verb = VERB_START;
	world_record(world, stop, (struct outcome){ .result = RESULT_STARTED });
	step(world, "repair", ok);
}

static void a_failed_update_is_rolled_back_and_not_tried_again_unasked(void **state)
{
	struct world *world = *state;

	merge(world, SECOND);
	step(world, "update", broken);
	step(world, "rollback", ok);
	assert_string_equal(api_command(world), "one");
	world->now += 1000000;
	merge(world, SECOND);
	assert_nothing_planned(world);
	strings_add(&world->retried, "shop");
	step(world, "update", ok);
	assert_string_equal(api_command(world), "two");
	assert_null(shop(world)->failed_update.digest);
}

static void a_second_bad_update_falls_back_to_the_last_good_release(void **state)
{
	struct world *world = *state;

	merge(world, SECOND);
	step(world, "update", cut_short);
	merge(world, THIRD);
	step(world, "update", broken);
	step(world, "rollback", cut_short);
	step(world, "rollback", ok);
	assert_string_equal(api_command(world), "one");
	assert_nothing_planned(world);
}

static void a_transient_fault_is_tried_again_after_a_wait(void **state)
{
	struct world *world = *state;

	merge(world, SECOND);
	for (int wait_s = 2; wait_s <= 4; wait_s *= 2) {
		step(world, "update", unlucky);
		world->now += wait_s - 1;
		assert_nothing_planned(world);
		world->now++;
	}
	step(world, "update", unlucky);
	step(world, "rollback", ok);
}

static void a_removal_is_finished_before_the_name_is_used_again(void **state)
{
	struct world *world = *state;
	owned(char) incarnation = text_copy(shop(world)->incarnation);

	merge(world, NULL);
	step(world, "destroy", cut_short);
	merge(world, FIRST);
	step(world, "destroy", ok);
	step(world, "provision", broken);
	assert_string_not_equal(shop(world)->incarnation, incarnation);
	world->now += 1000000;
	assert_nothing_planned(world);
}

static void a_record_survives_its_json(void **state)
{
	struct world *world = *state;
	scoped(error) err = { 0 };
	owned(record) again = NULL;

	merge(world, SECOND);
	step(world, "update", broken);

	owned(json) json = record_to_json(shop(world));

	assert_int_equal(record_from_json(json, &again, &err), 0);

	owned(json) json_again = record_to_json(again);

	assert_true(json_equal(json, json_again));
	assert_string_equal(again->failed_update.digest, again->release->digest);
	json_object_set_new(json, "version", json_integer(99));
	assert_int_equal(record_from_json(json, &again, &err), -1);
}

static void a_plan_reads_as_a_list_of_changes(void **state)
{
	struct world *world = *state;
	scoped(plan) plan = { 0 };
	scoped(buffer) text = { 0 };

	merge(world, SECOND);

	struct situation situation = world_situation(world);

	plan_make(&situation, &plan);

	owned(json) explained = plan_explain(&situation, &plan);

	plan_render(explained, &text);
	assert_string_equal(text.data, "stack shop: 0000001 -> 0000002\n"
				       "  ~ api      restart (command changed)\n"
				       "  + cache    create\n"
				       "  - mailer   remove (gone from stacks/shop.yaml)\n"
				       "1 to create, 1 to change, 1 to remove\n");
}

#define world_test(test) cmocka_unit_test_setup_teardown(test, with_shop_ready, without_world)

int main(void)
{
	const struct CMUnitTest tests[] = {
		world_test(a_commit_that_changes_nothing_plans_nothing),
		world_test(nothing_is_removed_unless_git_was_read_and_is_valid),
		world_test(drift_is_repaired_without_git_but_not_on_a_stale_view),
		world_test(a_stop_on_request_is_no_drift),
		world_test(a_failed_update_is_rolled_back_and_not_tried_again_unasked),
		world_test(a_second_bad_update_falls_back_to_the_last_good_release),
		world_test(a_transient_fault_is_tried_again_after_a_wait),
		world_test(a_removal_is_finished_before_the_name_is_used_again),
		world_test(a_record_survives_its_json),
		world_test(a_plan_reads_as_a_list_of_changes),
	};

	return cmocka_run_group_tests_name("plan", tests, NULL, NULL);
}

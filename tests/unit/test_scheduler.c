/*
 * The scheduler and its waiters, with a real ledger and no machine. This file stands in for the
 * node, the tracker, the pusher and the workers, so the linker leaves the real ones out.
 */
#include "desired/requests.h"
#include "scheduler/concurrency.h"
#include "scheduler/waiters.h"
#include "support/playground.h"
#include "support/specs.h"
#include "support/world.h"

#define SERVICES "services: {api: {command: one}}"
#define BLOCK_THE_TRAIL \
	"cd data/repo.git/refs/heads; if [ -d paddock ]; then mv paddock aside; fi; touch paddock"
#define UNBLOCK_THE_TRAIL \
	"cd data/repo.git/refs/heads; rm paddock; if [ -d aside ]; then mv aside paddock; fi"

struct worker {
	char *stack, *action;
	bool held, killed, stop_only;
	struct worker_request request;
};

static struct {
	struct world world; /* only its `desired` and `observed` */
	struct config config;
	struct setup setup;
	struct loop *loop;
	struct ledger *ledger;
	struct scheduler *scheduler;
	struct waiters *waiters;
	struct map executors; /* stack -> struct worker */
	bool disconnected, fetched, pushed;
} host;

// clang-format off
const struct desired *tracker_desired(const struct tracker *t UNUSED) { return host.world.desired; }
const struct desired *tracker_last_fetched(const struct tracker *t UNUSED) { return NULL; }
bool tracker_awaits_first_fetch(const struct tracker *t UNUSED) { return false; }
bool tracker_first_fetch_has_ended(const struct tracker *t UNUSED) { return true; }
bool tracker_is_current(const struct tracker *t UNUSED) { return true; }
struct fetch_ticket tracker_fetch(struct tracker *t UNUSED) { return (struct fetch_ticket){ 1 }; }
bool tracker_has_fetched(const struct tracker *t UNUSED, struct fetch_ticket n UNUSED) { return host.fetched; }
struct requests *tracker_requests(const struct tracker *t UNUSED) { return NULL; }
bool requests_is_undecided(const struct requests *r UNUSED, const char *s UNUSED) { return false; }
const char *requests_id(const struct requests *r UNUSED, const char *s UNUSED) { return NULL; }

uint64_t pusher_request(struct pusher *p UNUSED) { return 1; }
bool pusher_has_served(const struct pusher *p UNUSED, uint64_t n UNUSED) { return host.pushed; }

bool github_tokens_are_awaited(struct github_tokens *t UNUSED, const struct record *r UNUSED,
			       int64_t ms UNUSED) { return false; }
void github_tokens_fill_order(const struct github_tokens *t UNUSED, struct order *o UNUSED) { }

bool node_is_connected(const struct node *n UNUSED) { return !host.disconnected; }
const struct observed *node_observed(const struct node *n UNUSED) { return &host.world.observed; }
void node_hurry_front(struct node *n UNUSED) { }
bool node_front_is_settled(const struct node *n UNUSED) { return true; }
bool node_prefers_pool(const struct node *n UNUSED) { return false; }
void node_refresh(struct node *n UNUSED, const char *s UNUSED) { }
void node_set_busy(struct node *n UNUSED, const char *s UNUSED, bool busy UNUSED) { }
int node_list_stacks(const struct node *n UNUSED, struct strings *s UNUSED,
		     struct error *err UNUSED) { return 0; }
char *node_storage_fault(const struct node *n UNUSED, const struct record *r UNUSED) { return NULL; }
bool node_builds_are_coming(const struct node *n UNUSED, const struct release *a UNUSED,
			    const struct release *b UNUSED) { return false; }

void worker_proceed(struct worker *worker) { worker->held = false; }
void worker_kill(struct worker *worker) { worker->killed = true; }
// clang-format on

struct worker *worker_start(sd_event *events UNUSED, enum worker_program program UNUSED,
			    const struct worker_request *request)
{
	struct worker *worker = xalloc(sizeof(*worker));

	*worker = (struct worker){ text_copy(request->subject), text_copy(request->kind),
				   request->held,
				   .stop_only = json_get_flag(request->arguments, "stop_only"),
				   .request = *request };
	assert_null(map_put(&host.executors, worker->stack, worker));
	return worker;
}

void worker_free(struct worker *worker)
{
	if (!worker)
		return;
	map_remove(&host.executors, worker->stack);
	free(worker->stack);
	free(worker->action);
	free(worker);
}

static int start_host(void **state)
{
	scoped(error) err = { 0 };

	playground_enter(state);
	host = (typeof(host)){ .setup = { .data_dir = "data", .config = &host.config } };
	world_init(&host.world);
	world_commit(&host.world);
	/* The ledger pins the commit of each release, and these commits do not exist. */
	text_set(&host.world.desired->revision, NULL);
	assert_works(loop_new(&host.loop, &err));
	assert_works(ledger_open("data", "web-1", &host.ledger, &err));
	host.scheduler = scheduler_new(host.loop, &host.setup, host.ledger, NULL, NULL, NULL);
	host.waiters = waiters_new(host.loop, host.ledger, NULL, NULL, host.scheduler, NULL);
	return 0;
}

static int stop_host(void **state)
{
	waiters_free(host.waiters);
	scheduler_free(host.scheduler);
	ledger_free(host.ledger);
	loop_free(host.loop);
	map_release(&host.executors);
	world_release(&host.world);
	return playground_leave(state);
}

#define host_test(test) cmocka_unit_test_setup_teardown(test, start_host, stop_host)

static void pass(void)
{
	scheduler_pass(host.scheduler);
	waiters_pass(host.waiters);
}

static const struct worker *executor(const char *stack)
{
	return map_get(&host.executors, stack);
}

static void assert_running(const char *stack, const char *action)
{
	assert_non_null(executor(stack));
	assert_string_equal(executor(stack)->action, action);
	assert_false(executor(stack)->held);
}

/* Has the executor reply "ok", or die if it was killed. Except after a removal, the stack runs. */
static void end_executor(const char *stack)
{
	struct worker *worker = map_get(&host.executors, stack);
	owned(json) ok = outcome_to_json(&(struct outcome){ .result = RESULT_OK });
	const struct worker_reply died = { WORKER_DIED, .how = "was killed by signal 9" };
	struct world seen = host.world;

	seen.records = *ledger_records(host.ledger);
	world_observe(&seen, stack, !text_equal(worker->action, "destroy") && !worker->killed);
	host.world.observed = seen.observed;
	worker->request.done(worker->killed ? &died : &(struct worker_reply){ .result = ok },
			     worker->request.context);
	worker_free(worker);
}

static void undeclare(const char *stack)
{
	release_free(map_remove(&host.world.desired->releases, stack));
}

static void bring_up_shop(void)
{
	world_declare(&host.world, "name: shop\n" SERVICES);
	pass();
	assert_running("shop", "provision");
	end_executor("shop");
	pass();
	assert_true(scheduler_is_settled(host.scheduler, "shop"));
}

static void nothing_starts_before_its_start_is_durable(void **state UNUSED)
{
	world_declare(&host.world, "name: shop\n" SERVICES);
	shell(BLOCK_THE_TRAIL);
	pass();
	assert_null(executor("shop"));
	assert_non_null(loop_trouble(host.loop, TROUBLE_RECORD));

	shell(UNBLOCK_THE_TRAIL);
	pass();
	assert_running("shop", "provision");
	assert_null(loop_trouble(host.loop, TROUBLE_RECORD));
}

static void an_unrecorded_removal_only_stops_the_stack(void **state UNUSED)
{
	bring_up_shop();
	undeclare("shop");
	shell(BLOCK_THE_TRAIL);
	pass();
	assert_running("shop", "destroy");
	assert_true(executor("shop")->stop_only);
	end_executor("shop");
	pass();
	assert_null(executor("shop"));

	shell(UNBLOCK_THE_TRAIL);
	pass();
	assert_running("shop", "destroy");
	assert_false(executor("shop")->stop_only);
}

static void a_removal_cancels_the_provision_under_way(void **state UNUSED)
{
	world_declare(&host.world, "name: shop\n" SERVICES);
	pass();
	undeclare("shop");
	pass();
	assert_true(executor("shop")->killed);
	end_executor("shop");
	pass();

	const json_t *ended = map_get(scheduler_ended(host.scheduler), "shop");

	assert_string_equal(json_get_text(ended, "result"), "interrupted");
	assert_string_equal(json_get_text(ended, "summary"), "the stack is being removed");
	assert_running("shop", "destroy");
}

static void nothing_starts_while_systemd_is_out_of_reach(void **state UNUSED)
{
	host.disconnected = true;
	world_declare(&host.world, "name: shop\n" SERVICES);
	pass();
	assert_null(ledger_record(host.ledger, "shop"));
	assert_false(scheduler_is_settled(host.scheduler, "shop"));
}

static struct action *action_on(enum action_kind kind, const char *stack, const char *more_yaml)
{
	owned(char) yaml = text_format("name: %s\n%s\n" SERVICES, stack, more_yaml);
	owned(stack) spec = specs_read(yaml);
	struct action *action = action_new(kind, stack, ACTOR_PADDOCK, NULL);

	action->release = release_new(spec, NULL, NULL, NULL, "stacks", "stacks/all.yaml");
	return action;
}

static void temporary_stacks_leave_room_for_lasting_ones_and_for_removals(void **state UNUSED)
{
	struct operation running[OPERATIONS_MAX] = { 0 };
	scoped(map) operations = { 0 };
	const struct concurrency concurrency = { &(struct map){ 0 }, &operations,
						 .starting_max = 4 };
	owned(action) temporary = action_on(ACTION_PROVISION, "more", "ttl: 1h");
	owned(action) lasting = action_on(ACTION_PROVISION, "shop", "");
	owned(action) removal = action_on(ACTION_DESTROY, "old", "ttl: 1h");

	for (size_t i = 0; i < OPERATIONS_MAX; i++) {
		owned(char) name = text_format("agent-%zu", i);

		assert_true(concurrency_has_room(&concurrency, temporary));
		assert_int_equal(concurrency_must_pace(&concurrency, temporary, 0), i >= 4);
		running[i].action = temporary;
		map_put(&operations, name, &running[i]);
	}
	assert_false(concurrency_has_room(&concurrency, temporary));
	assert_false(concurrency_must_pace(&concurrency, temporary, OPERATION_STARTUP_MS));
	assert_true(concurrency_has_room(&concurrency, lasting));
	assert_false(concurrency_must_pace(&concurrency, lasting, 0));
	assert_true(concurrency_has_room(&concurrency, removal));
}

static void outdated_stacks_are_restarted_one_at_a_time(void **state UNUSED)
{
	bring_up_shop();
	world_declare(&host.world, "name: blog\n" SERVICES);
	pass();
	end_executor("blog");
	pass();
	list_each (entry, &host.world.observed.stacks)
		((struct observed_stack *)entry->value)->sandbox = SANDBOX_OUTDATED;

	pass();
	pass();
	assert_running("blog", "repair");
	assert_null(executor("shop"));
	assert_false(scheduler_is_settled(host.scheduler, "shop"));

	end_executor("blog");
	pass();
	assert_running("shop", "repair");
}

static void on_waited(const struct wait *wait UNUSED, const json_t *operations,
		      const struct error *failure, void *context)
{
	*(char **)context = failure ? text_copy(failure->text) :
				      text_format("%zu operations", json_array_size(operations));
}

static void pass_often(void)
{
	for (int i = 0; i < 5; i++)
		pass();
}

static void a_sync_waits_for_the_fetch_the_work_and_the_push(void **state UNUSED)
{
	owned(char) answer = NULL;

	host.pushed = true;
	waiters_add(host.waiters, &(struct wait){ WAIT_SYNCED, .fetch = true }, on_waited, &answer);
	pass_often();
	assert_null(answer);

	host.fetched = true;
	world_declare(&host.world, "name: shop\n" SERVICES);
	pass_often();
	assert_null(answer);

	host.pushed = false;
	end_executor("shop");
	pass_often();
	assert_null(answer);

	host.pushed = true;
	pass();
	assert_string_equal(answer, "1 operations");
}

static void a_wait_fails_when_the_trail_cannot_be_written(void **state UNUSED)
{
	owned(char) answer = NULL;

	world_declare(&host.world, "name: shop\n" SERVICES);
	shell(BLOCK_THE_TRAIL);
	waiters_add(host.waiters, &(struct wait){ WAIT_RECORDED }, on_waited, &answer);
	pass();
	assert_non_null(text_after(answer, "cannot write the audit trail"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		host_test(nothing_starts_before_its_start_is_durable),
		host_test(an_unrecorded_removal_only_stops_the_stack),
		host_test(a_removal_cancels_the_provision_under_way),
		host_test(nothing_starts_while_systemd_is_out_of_reach),
		cmocka_unit_test(temporary_stacks_leave_room_for_lasting_ones_and_for_removals),
		host_test(outdated_stacks_are_restarted_one_at_a_time),
		host_test(a_sync_waits_for_the_fetch_the_work_and_the_push),
		host_test(a_wait_fails_when_the_trail_cannot_be_written),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

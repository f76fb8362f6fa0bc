/* The ledger, on a real repository in a temporary directory. */
#include "ledger/ledger.h"
#include "support/playground.h"
#include "support/specs.h"

#define GIT "git -C data/repo.git "
#define BRANCH " paddock/audit/web-1"
#define SUBJECTS GIT "log --reverse --format=%s" BRANCH

static struct ledger *open_ledger(void)
{
	scoped(error) err = { 0 };
	struct ledger *ledger = NULL;

	assert_works(ledger_open("data", "web-1", &ledger, &err));
	return ledger;
}

static void flush(struct ledger *ledger)
{
	scoped(error) err = { 0 };

	assert_works(ledger_flush(ledger, &err));
}

static struct action *provision_of_shop(void)
{
	owned(stack) spec = specs_read(
		"name: shop\nservices: {api: {type: worker, command: sleep 9}}");
	struct action *action = action_new(ACTION_PROVISION, "shop", "git:ada", NULL);

	action->release = release_new(spec, NULL, NULL, NULL, "stacks", "stacks/shop.yaml");
	action->allotment.incarnation = text_copy("0123456789ab");
	action->allotment.uid = STRANGER;
	return action;
}

static void provision_shop(struct ledger *ledger)
{
	owned(action) action = provision_of_shop();

	ledger_end(ledger, ledger_begin(ledger, action, NULL), action,
		   &(struct outcome){ .result = RESULT_OK }, NULL);
}

static void what_was_flushed_is_there_after_a_restart(void **state UNUSED)
{
	struct ledger *before = open_ledger();

	provision_shop(before);
	assert_true(ledger_is_dirty(before));
	flush(before);
	assert_false(ledger_is_dirty(before));

	owned(json) written = record_to_json(ledger_record(before, "shop"));

	ledger_free(before);

	owned(ledger) after = open_ledger();
	owned(json) read = record_to_json(ledger_record(after, "shop"));

	assert_true(json_equal(written, read));
	assert_string_equal(json_get_text(read, "phase"), "ready");
	assert_int_equal(ledger_last_operation(after), 1);
	assert_false(ledger_is_dirty(after));
}

static void what_was_not_flushed_never_happened(void **state UNUSED)
{
	struct ledger *before = open_ledger();

	provision_shop(before);
	ledger_free(before);

	owned(ledger) after = open_ledger();

	assert_null(ledger_record(after, "shop"));
	assert_int_equal(ledger_last_operation(after), 0);
}

static void an_open_operation_is_ended_as_interrupted(void **state UNUSED)
{
	struct ledger *before = open_ledger();
	owned(action) action = provision_of_shop();

	ledger_begin(before, action, NULL);
	assert_true(ledger_has_open_operations(before));
	flush(before);
	ledger_free(before);

	owned(ledger) after = open_ledger();

	assert_false(ledger_has_open_operations(after));
	flush(after);
	assert_shell(SUBJECTS, "provision shop: started\nprovision shop: interrupted");
	assert_shell(GIT "ls-tree -r --name-only" BRANCH " operations", "");
}

static void a_failed_flush_keeps_its_commits_for_the_next(void **state UNUSED)
{
	owned(ledger) ledger = open_ledger();
	scoped(error) err = { 0 };

	provision_shop(ledger);
	shell("touch data/repo.git/refs/heads/paddock");
	assert_refused(ledger_flush(ledger, &err), FAULT_TRANSIENT, "audit trail");
	assert_true(ledger_is_dirty(ledger));
	shell("rm data/repo.git/refs/heads/paddock");
	flush(ledger);
	assert_shell(SUBJECTS, "provision shop: started\nprovision shop: ok");
}

static void a_condition_is_recorded_once_for_each_mark(void **state UNUSED)
{
	owned(action) action = action_new(ACTION_REJECT, NULL, "git:ada", NULL);
	struct ledger *before = open_ledger();

	ledger_log_once(before, "problems", "first", action, RESULT_FAILED);
	flush(before);
	ledger_free(before);

	owned(ledger) ledger = open_ledger();

	ledger_log_once(ledger, "problems", "first", action, RESULT_FAILED);
	assert_int_equal(ledger_last_operation(ledger), 1);
	ledger_log_once(ledger, "problems", "second", action, RESULT_FAILED);
	assert_int_equal(ledger_last_operation(ledger), 2);
	ledger_remove_mark(ledger, "problems");
	ledger_log_once(ledger, "problems", "second", action, RESULT_FAILED);
	assert_int_equal(ledger_last_operation(ledger), 3);
}

static void an_unknown_stack_is_refused_with_the_closest_name(void **state UNUSED)
{
	owned(ledger) ledger = open_ledger();
	const struct record *record = NULL;
	scoped(error) err = { 0 };

	provision_shop(ledger);
	assert_works(ledger_require_record(ledger, "shop", &record, &err));
	assert_refused(ledger_require_record(ledger, "shpo", &record, &err), FAULT_MISSING,
		       "there is no stack 'shpo'");
	assert_string_equal(err.hint, "did you mean 'shop'?");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		playground_test(what_was_flushed_is_there_after_a_restart),
		playground_test(what_was_not_flushed_never_happened),
		playground_test(an_open_operation_is_ended_as_interrupted),
		playground_test(a_failed_flush_keeps_its_commits_for_the_next),
		playground_test(a_condition_is_recorded_once_for_each_mark),
		playground_test(an_unknown_stack_is_refused_with_the_closest_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

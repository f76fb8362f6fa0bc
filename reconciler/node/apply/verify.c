#include "node/apply/verify.h"

#include "base/text.h"
#include "node/storage/storage.h"

#define PASSED "ok"

enum { CHECK_TIMEOUT_S = 60 };

static char *label_of(const char *check)
{
	return text_format("verify/%s", check);
}

static int run_check(struct work *work, const struct check *check, struct error *err)
{
	owned(char) source = storage_source_path(work->order->data_dir, work->record, NULL);
	owned(char) label = label_of(check->name);
	owned(char) progress = text_format("verifying %s", check->name);
	const struct task_request request = { .record = work->record,
					      .argv = &check->command.argv,
					      .source = source,
					      .label = label,
					      .timeout_s = CHECK_TIMEOUT_S };
	owned(task) task = NULL;
	struct task_end end;

	work->progress(progress);
	if (task_start(work->host, &request, &task, err) < 0 || task_wait(task, &end, err) < 0)
		return error_wrap(err, "cannot run check '%s'", check->name);

	owned(char) how = work_describe_end(&end, CHECK_TIMEOUT_S);

	pairs_set(&work->outcome->checks, check->name,
		  end.status == 0 && !end.timed_out ? PASSED : how);
	return 0;
}

int verify_run(struct work *work, struct error *err)
{
	list_each (check, &work->record->release->spec->verify)
		if (run_check(work, check, err) < 0)
			return -1;
	list_each (result, &work->outcome->checks) {
		owned(char) label = label_of(result->key);

		if (!text_equal(result->value, PASSED))
			return work_blame(work, label, err, "verify check '%s' %s", result->key,
					  result->value);
	}
	return 0;
}

char *verify_summary(const struct work *work)
{
	scoped(strings) names = { 0 };

	list_each (result, &work->outcome->checks)
		strings_add(&names, result->key);

	owned(char) list = strings_join(&names, ", ");

	return text_format("verify passed (%s)", list);
}

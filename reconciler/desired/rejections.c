#include "desired/rejections.h"

#include "base/digest.h"
#include "base/text.h"

enum { PROBLEMS_RECORDED = 5 };

void rejections_record(struct ledger *ledger, const struct desired *main)
{
	scoped(strings) lines = { 0 };

	if (main->problems.count == 0) {
		ledger_remove_mark(ledger, "problems");
		return;
	}
	list_each (problem, &main->problems)
		if (lines.count < PROBLEMS_RECORDED)
			strings_addf(&lines, "%s:%u:%u: %s", problem->file, problem->line,
				     problem->column, problem->message);
	if (main->problems.count > lines.count)
		strings_addf(&lines, "and %zu more", main->problems.count - lines.count);

	owned(action) action = action_new(ACTION_REJECT, NULL, main->actor, main->revision);

	action->why = strings_join(&lines, "; ");

	owned(char) mark = digest_text(action->why);

	ledger_log_once(ledger, "problems", mark, action, RESULT_FAILED);
}

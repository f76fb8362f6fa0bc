#include "spec/yaml/problem_report.h"

#include "base/text.h"
#include "spec/yaml/limits.h"

int report_at(struct report *report, struct position at, const char *format, ...)
{
	report->count++;
	if (report->count <= LIMIT_PROBLEMS) {
		owned(char) message = TEXT_FROM_ARGUMENTS(format);

		problems_add(report->problems, report->file, at.line, at.column, "%s", message)
			->inherited = at.inherited;
	} else if (report->count == LIMIT_PROBLEMS + 1) {
		problems_add(report->problems, report->file, at.line, at.column,
			     "more than %d problems; the rest are not listed", LIMIT_PROBLEMS);
	}
	return -1;
}

int report_hint(struct report *report, const char *format, ...)
{
	struct problems *problems = report->problems;

	if (report->count <= LIMIT_PROBLEMS)
		text_move(&problems->items[problems->count - 1].hint, TEXT_FROM_ARGUMENTS(format));
	return -1;
}

void report_warning(struct report *report, struct position at, const char *message,
		    const char *hint)
{
	if (!report->warnings || report->warnings->count >= LIMIT_PROBLEMS)
		return;

	struct problem *warning = problems_add(report->warnings, report->file, at.line, at.column,
					       "%s", message);

	warning->hint = text_copy(hint);
}

int report_error(struct report *report, struct position at, const struct error *err)
{
	report_at(report, at, "%s", err->text);
	return err->hint ? report_hint(report, "%s", err->hint) : -1;
}

bool report_suggest(struct report *report, const char *word, const struct strings *names)
{
	/* The search is slow enough to matter in a file made of nothing but mistakes. */
	if (report->count > LIMIT_PROBLEMS)
		return false;

	const char *closest = text_closest(word, (const char *const *)names->items, names->count);

	if (closest)
		report_hint(report, "did you mean '%s'?", closest);
	return closest != NULL;
}

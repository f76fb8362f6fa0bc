#include "plan/record_state.h"

#include "base/text.h"

void record_forget_failures(struct record *record)
{
	record->failures = 0;
	record->retry_at = 0;
}

void record_enter(struct record *record, enum record_state state, const struct outcome *failure)
{
	record->state = state;
	text_set(&record->reason, failure ? failure->summary : NULL);
	text_set(&record->culprit, failure ? failure->culprit : NULL);
	record->attempt = failure ? failure->span : (struct span){ 0 };
}

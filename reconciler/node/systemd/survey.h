/* One round of questions to systemd about the units of some stacks, asked without waiting. */
#pragma once

#include "base/strings.h"
#include "model/observed.h"
#include "node/systemd/host.h"

struct survey;

/*
 * Called once, and may free the survey. `stacks` maps names to a struct observed_stack, and the
 * handler may take entries out of it. It is NULL if systemd did not answer everything.
 */
typedef void survey_handler(struct map *stacks, void *context);

/* With no names it asks about all stacks. NULL if the question could not be sent. */
struct survey *survey_start(struct host *host, const struct strings *stacks, survey_handler *done,
			    void *context);
/* Abandons the questions that are still open. */
void survey_free(struct survey *survey);
DEFINE_OWNED(survey)

/* The route that reads a stack's transcript, which outlasts the stack. */
#pragma once

#include "routes/call.h"

route_handler get_transcript;
/* The caller may read a transcript of a stack of that name, which may have ended. */
bool caller_has_transcript(const struct route_parts *parts, const struct caller *caller,
			   const char *stack);
/* [{stack, id, began, ended}]: those of the run's stacks that the caller may read. */
json_t *caller_transcripts_of_run(const struct route_parts *parts, const struct caller *caller,
				  const struct run *run);

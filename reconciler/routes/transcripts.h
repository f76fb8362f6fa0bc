/* The route that reads a stack's transcript, which outlasts the stack. */
#pragma once

#include "routes/call.h"

route_handler get_transcript;
/* The caller's key has requested a stack of that name whose transcript is still kept. */
bool caller_has_transcript(const struct route_parts *parts, const struct caller *caller,
			   const char *stack);

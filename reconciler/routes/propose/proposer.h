/*
 * The route that proposes the commits of a stack's checkout, and the calls of it that are under
 * way. A worker takes the commits out of the stack, and routes/propose/delivery.h does the rest. A
 * stack has one such call at a time.
 */
#pragma once

#include "routes/call.h"

struct forge_queue;

struct proposer *proposer_new(struct forge_queue *forge);
/* Interrupts the calls. Free the call workers before it, and the execs after it. */
void proposer_free(struct proposer *proposer);

route_handler post_propose;

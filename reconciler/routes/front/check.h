/*
 * The front's check: may this visitor's request go on to the stack? api/front/protocol.h has the
 * question and the answers.
 *
 * Every request to a checked site comes through here. So a check stores nothing and wakes no part
 * of the reconciler, except to wake a stack for a visitor who has been let in.
 */
#pragma once

#include "routes/call.h"

route_handler get_front_check;

/*
 * An action's part in where connections go: it writes the services' routes (supervision/route.h).
 *
 * A service that restarts has one unit, which is always in its route. For a service that overlaps,
 * an action goes through these stages:
 *
 *	1. Each step gets the slot of its replica that does not serve, unless the one that does
 *	   is up to date.
 *	2. As its instance becomes ready, it is made a candidate, so that `verify` reaches it.
 *	3. The switch-over makes the candidates serve, and then stops the instances before them.
 *
 * Until the third stage nothing that serves is touched, and the routes always tell how far an
 * action has come. So a failure or a crash at any point leaves a service that works.
 */
#pragma once

#include "node/steps/steps.h"

/* Chooses the steps' slots, and adds the units that must stay until the switch-over. */
int routing_plan(struct work *work, struct steps *steps, struct strings *serving,
		 struct error *err);
/* Writes the route of one service, or with NULL those of all. The sandbox must be there. */
int routing_begin(struct work *work, struct steps *steps, const struct service *only,
		  struct error *err);
/* Fails if a candidate no longer works. A release that has failed its deploy stays hidden. */
int routing_switch(struct work *work, const struct steps *steps, struct error *err);
/* Call this instead after a failure. It stops the candidates of the services that still serve. */
void routing_abandon(struct work *work, const struct steps *steps);

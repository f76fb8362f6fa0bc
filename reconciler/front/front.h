/*
 * The front: Caddy, which serves the stacks' published ports over HTTPS.
 *
 * Caddy runs as a unit of its own and outlives the reconciler. Its configuration follows from the
 * host's file alone, since loading another would cut connections. It finds each site in a file,
 * which this part keeps up to date. node/front/ runs Caddy itself.
 */
#pragma once

#include "front/sites.h"

struct ledger;
struct loop;
struct node;
struct setup;
struct tracker;

/* There is one even without the host's `front`: it removes what an earlier one left. */
struct front *front_new(struct loop *loop, const struct setup *setup, const struct ledger *ledger,
			struct node *node, const struct tracker *tracker);
/* Caddy goes on serving. */
void front_free(struct front *front);
/*
 * Brings the sites up to date, and sets TROUBLE_FRONT. Call it after the desired state has changed
 * and before any operation starts from it, and again after records have changed.
 */
void front_pass(struct front *front);

/* The site with that host name, until the next pass. NULL if there is none, or no front. */
const struct site *front_site(const struct front *front, const char *name);
/* Adds the stack's sites, as name -> struct site. They too last until the next pass. */
void front_sites_of(const struct front *front, const char *stack, struct map *sites);

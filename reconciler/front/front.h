/*
 * The front: Caddy, which serves the stacks' published ports over HTTPS.
 *
 * Caddy runs as a unit of its own and outlives the reconciler. Its configuration follows from the
 * host's file alone, since loading another would cut connections. It finds each site in a file,
 * which this part keeps up to date.
 */
#pragma once

#include "front/sites.h"

struct front;

/* The site with that host name, until the next pass. NULL if there is none, or no front. */
const struct site *front_site(const struct front *front, const char *name);
/* Adds the stack's sites, as name -> struct site. They too last until the next pass. */
void front_sites_of(const struct front *front, const char *stack, struct map *sites);

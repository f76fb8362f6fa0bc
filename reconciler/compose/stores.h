/* What an import knows about the stock images of databases. */
#pragma once

#include "compose/import.h"

/*
 * Gives a database that declares no port the one that its image listens on, so that `after` waits
 * until it answers. It must come after every service's own ports.
 */
void add_usual_port(struct compose_service *service);
/* A store differs from the rest only in children, where it starts before `on_clone`. */
bool is_store(const struct compose_service *service);

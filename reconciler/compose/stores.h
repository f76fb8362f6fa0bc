/* What an import knows about the stock images of databases. */
#pragma once

#include "compose/import.h"

/*
 * Gives a database that declares no port the one that its image listens on, so that `after` waits
 * until it answers. It must come after every service's own ports.
 */
void add_usual_port(struct compose_service *service);
/*
 * At its first start, a stock PostgreSQL or MySQL runs its scripts on a server that has no port
 * but passes the usual checks. Docker checks too seldom to be misled. So here the port tells when
 * such a database is ready, and its check only whether it stays healthy. Mongo's first server
 * has the port, but only on 127.0.0.1, so Mongo is ready when another address accepts.
 */
void await_first_start(struct compose_service *service);
/* A store differs from the rest only in children, where it starts before `on_clone`. */
bool is_store(const struct compose_service *service);

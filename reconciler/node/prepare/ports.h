/*
 * Opening and closing the ingress (see network/ingress.h) of each service that a stack publishes.
 */
#pragma once

#include "node/prepare/work.h"

/* Closes each ingress that the release lacks or has changed. With `all`, it closes every one. */
int ports_close(struct work *work, bool all, struct error *err);
/* Lets systemd learn of their units together with the services': see definitions_reserve(). */
int ports_reserve(const struct record *record, struct error *err);
/* Opens each ingress that is missing. Call ports_close() first. */
int ports_open(struct work *work, struct error *err);

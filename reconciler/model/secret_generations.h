/*
 * A record counts how often `paddock secret set` has changed each of its secrets. The count is part
 * of the fingerprint of the services that use the secret. So whichever action comes next restarts
 * them, even after a crash, and the trail holds nothing that follows from a value.
 */
#pragma once

#include "model/record.h"

void secret_generation_raise(struct record *record, const char *name);
/* The sum over the secrets that are in the service's environment. */
unsigned secret_generation_of(const struct record *record, const struct service *service);
/* Forgets the secrets that the record's release no longer has. */
void secret_generations_drop_leftovers(struct record *record);

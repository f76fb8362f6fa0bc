/*
 * Looking up and fetching images from registries, with skopeo. Root's logins, certificates, mirrors
 * and signature policy apply.
 *
 * An error gives the cause in Paddock's own words, so that it can go into the audit trail. skopeo's
 * message, which may quote the registry, goes only to the log.
 */
#pragma once

#include "model/order.h"

/* The digest that a reference stands for now, for the caller to free. */
int registry_resolve(const struct registries *registries, const char *reference, char **digest,
		     struct error *err);
/* Fetches that digest from the reference's repository, as the one image of a new OCI layout. */
int registry_fetch(const struct registries *registries, const char *reference, const char *digest,
		   const char *layout, struct error *err);

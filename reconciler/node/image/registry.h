/*
 * Registries, through skopeo: its credentials, certificates, mirrors and signature policy apply.
 * An error names the cause in Paddock's own words, fit for the audit trail; what skopeo said,
 * which may quote the registry, goes to the log alone.
 */
#pragma once

#include "model/order.h"

/* The digest that a reference stands for now, for the caller to free. */
int registry_resolve(const struct registries *registries, const char *reference, char **digest,
		     struct error *err);
/* Fetches that digest from the reference's repository, as the one image of a new OCI layout. */
int registry_fetch(const struct registries *registries, const char *reference, const char *digest,
		   const char *layout, struct error *err);

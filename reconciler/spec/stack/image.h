/* A service's `image` and `entrypoint`. */
#pragma once

#include "spec/fields/field.h"
#include "spec/stack/definition.h"

extern const struct type type_image; /* char *: a reference, as written */

/* struct strings: each a registry, a path in one, or "*" */
extern const struct type type_registries;

/* Whether a service's mapping has `image` or `dockerfile`. */
bool image_is_named(const struct yaml_node *service);
/* Checks the keys of a service that go with an image against each other. */
void image_check_service(const struct field_context *context, const struct yaml_node *node,
			 const struct service *service);

/* What a mount's origin names below a top, "state" or "src": "" for all of it, NULL for nothing. */
const char *mount_below(const char *origin, const char *top);
/*
 * Whether a mount's target is on or below the path. For /src and /tmp, the service then keeps its
 * image's directory, since the stack's would hide the mount. Takes NULL for the service.
 */
bool service_mounts_in(const struct service *service, const char *path);

/* Fails with FAULT_INPUT unless the text is a reference. */
int reference_check(const char *reference, struct error *err);
/* A reference without its tag and its digest, for the caller to free. */
char *reference_repository(const char *reference);
/* The same with its registry spelt out, as 'limits.images' would list it. */
char *reference_full_repository(const char *reference);
/* Its registry is on this machine's loopback. */
bool reference_is_local(const char *reference);
/* Its "sha256:...", within the text, or NULL. */
const char *reference_digest(const char *reference);

#define IMAGES_ANY "*"
/* True if an entry of type_registries covers the reference. */
bool images_allow(const struct strings *allowed, const char *reference);

/*
 * A release is one version of a stack: its spec and the contents of its sources.
 * It never changes; holders share one through release_ref().
 */
#pragma once

#include "model/release_sources.h"
#include "model/terms.h"

struct release {
	unsigned references;
	struct stack *spec;
	struct terms terms;
	struct release_sources sources;
	char *revision;	      /* the commit that it was read from; NULL for loose files */
	char *spec_directory; /* the directory of the specs, which its sources leave out */
	char *file;	      /* the file that declares it */
	char *digest;	      /* of spec, terms and sources, not of where they were found */
};

/* Takes a reference to the spec and copies the rest. The terms and the sources may be NULL. */
struct release *release_new(struct stack *spec, const struct terms *terms,
			    const struct release_sources *sources, const char *revision,
			    const char *spec_directory, const char *file);
/* The same release as another commit declares it. This spares working out the digest. */
struct release *release_at_revision(const struct release *same, const char *revision,
				    const char *spec_directory);
struct release *release_ref(struct release *release);
/* Drops one reference. Both take NULL. */
void release_free(struct release *release);
DEFINE_OWNED(release)
/* Makes the slot refer to the release, or to none. */
void release_set(struct release **slot, struct release *release);

/* Both exist, and have the same digest. */
bool release_equal(const struct release *a, const struct release *b);

/*
 * If a push to one of the host's `repos`, and no change of the spec, leads from `other` to the
 * release: the first entry of its `commits` that differs. Otherwise NULL.
 */
const struct pair *release_moved_head(const struct release *other, const struct release *release);
/* The commit that one of its sources comes from. */
const char *release_source_commit(const struct release *release, const struct source *source);
/* The id of the source that a service (NULL: the stack itself) sees at /src, or NULL. */
const char *release_source_id(const struct release *release, const struct service *service);
/*
 * A digest of what goes into the build that a service sees, for the caller to free: its source, its
 * definition and the stack's `etc`, but not what it may reach or how long it may take. NULL if it
 * sees none.
 */
char *release_recipe(const struct release *release, const struct service *service);
/* Names its /src: services with the same name share one. The caller frees it. NULL for none. */
char *release_copy_name(const struct release *release, const struct service *service);
/* Changes exactly when the service must restart, or the job run again. The caller frees it. */
char *release_fingerprint(const struct release *release, const struct service *service);

/* NULL and JSON's null stand for each other. */
json_t *release_to_json(const struct release *release);
int release_from_json(const json_t *json, struct release **out, struct error *err);

extern const struct codec codec_release_ref; /* for a member of type `struct release *` */

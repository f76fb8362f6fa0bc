/* What an unpacked OCI image says about how to run it. node/image/store.h writes it. */
#pragma once

#include "base/json.h"
#include "spec/stack/stack.h"

struct image {
	struct strings entrypoint, arguments;
	struct strings volumes; /* the paths of its VOLUME lines, as written */
	bool knows_volumes;	/* false if an earlier Paddock has unpacked it */
	struct pairs env;
	char *workdir;	   /* absolute, or NULL */
	char *user;	   /* the name of its own user; NULL if that is root or has none */
	char *stop_signal; /* as the image has it, or NULL */
	char *home;	   /* a directory that it has */
};

/* "sha256:" and 64 hexadecimal digits. Takes NULL. */
bool image_is_digest(const char *text);
/* A path below an image's directory, or with NULL that directory. The caller frees it. */
char *image_path(const char *data_dir, const char *digest, const char *name);

json_t *image_to_json(const struct image *image);
int image_from_json(const json_t *json, struct image *image, struct error *err);
void image_release(struct image *image);

/* Adds what a service runs: an entrypoint and its arguments, each the spec's or the image's. */
void image_command(const struct image *image, const struct service *service, struct strings *argv);

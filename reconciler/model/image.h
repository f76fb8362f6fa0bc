/* What an unpacked OCI image says about how to run it. node/image/store.h writes it. */
#pragma once

#include "model/record.h"

struct image {
	struct strings entrypoint, arguments;
	struct pairs env;
	char *workdir; /* absolute, or NULL */
	char *user;    /* the name of its own user; NULL if that is root or has none */
	char *home;    /* a directory that it has */
};

/* "sha256:" and 64 hexadecimal digits. Takes NULL. */
bool image_is_digest(const char *text);
/* A path below an image's directory, or with NULL that directory. The caller frees it. */
char *image_path(const char *data_dir, const char *digest, const char *name);

/* The image that the record pins for a service. One that is not unpacked is FAULT_MISSING. */
int image_load(const char *data_dir, const struct record *record, const struct service *service,
	       struct image *image, struct error *err);
/* Every image of the record's release is pinned and unpacked. */
bool images_are_present(const char *data_dir, const struct record *record);
json_t *image_to_json(const struct image *image);
void image_release(struct image *image);

/* Adds what a service runs: an entrypoint and its arguments, each the spec's or the image's. */
void image_command(const struct image *image, const struct service *service, struct strings *argv);

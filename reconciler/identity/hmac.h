/*
 * Makes and checks a webhook's signature, which is "sha256=" and the HMAC-SHA256 of its body.
 * The body may come in pieces, and is not kept.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

struct hmac;

/* The secret is the file without its trailing white space. An empty one is refused. */
int hmac_read_secret(const char *path, struct buffer *secret, struct error *err);

int hmac_new(const struct buffer *secret, struct hmac **out, struct error *err);
void hmac_free(struct hmac *hmac);
DEFINE_OWNED(hmac)

void hmac_add(struct hmac *hmac, const void *bytes, size_t size);

/* Call only one of these two, once, after the last piece. The caller frees the signature. */
char *hmac_sign(struct hmac *hmac);
/*
 * Takes the same time wherever the signature differs. NULL matches nothing. Of a form,
 * GitHub signs the body and Gitea the decoded field "payload", so either will do.
 */
bool hmac_matches(struct hmac *hmac, const char *signature);

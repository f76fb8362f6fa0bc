/* The certificate of the host's `front.wildcard`, which an administrator keeps in two files. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "spec/host/tls_config.h"

struct wildcard {
	struct buffer chain, key; /* in PEM */
	bool is_usable;		  /* they are a pair, and cover the pattern */
};

/*
 * Reads and checks the files, for the names of the `url` pattern. A certificate that has expired
 * fails, but is usable: there is nothing better to serve.
 */
int wildcard_load(const struct tls_config *files, const char *pattern, struct wildcard *wildcard,
		  struct error *err);
void wildcard_release(struct wildcard *wildcard);

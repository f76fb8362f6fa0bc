/* The TCP socket that `listen` asks for, and its certificate. */
#pragma once

#include "base/buffer.h"
#include "spec/host/config.h"

/* Both in PEM, and both empty without TLS. */
struct tls {
	struct buffer certificate, key;
};

/* Reads the files of `tls`, if the host's file has it, and checks that they are a pair. */
int tls_load(const struct config *config, struct tls *tls, struct error *err);
void tls_release(struct tls *tls);

/* Refuses an address beyond loopback that has neither TLS nor `plain_http`. */
int tcp_check(const struct config *config, struct error *err);
/* A non-blocking listener. */
int tcp_listen(const char *address, int *listener, struct error *err);

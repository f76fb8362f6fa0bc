/*
 * The TCP socket that `listen` asks for, and its certificate. The reconciler never accepts on it.
 */
#pragma once

#include "base/buffer.h"
#include "spec/host/config.h"

struct tcp {
	int listener;			/* non-blocking; or -1 */
	struct buffer certificate, key; /* both in PEM, and both empty without TLS */
};

/*
 * Refuses files of `tls` that are not a pair, and an address beyond loopback that has neither
 * `tls` nor `plain_http`.
 */
int tcp_check(const struct config *config, struct error *err);
/* Only if the host's file has `listen`. */
int tcp_open(const struct config *config, struct tcp *tcp, struct error *err);
void tcp_release(struct tcp *tcp);

/* The key `front` of the host's file. */
#pragma once

#include <stdbool.h>

#include "spec/host/tls_config.h"

/* Who issues the certificates. */
enum front_tls { FRONT_TLS_ACME, FRONT_TLS_INTERNAL };

struct front_config {
	bool on;
	char *http, *https; /* ADDRESS:PORT, or :PORT for every address */
	char *email;	    /* or NULL */
	enum front_tls tls;
	char *acme;		    /* the URL of an ACME directory; NULL for Let's Encrypt's */
	char *acme_ca_file;	    /* the authority that certifies that URL; or NULL */
	struct tls_config wildcard; /* for the names of the `url` pattern; or empty */
};

extern const struct type type_front_config; /* struct front_config */

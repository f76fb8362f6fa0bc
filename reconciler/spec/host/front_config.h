/* The key `front` of the host's file. */
#pragma once

#include <stdbool.h>

#include "spec/host/tls_config.h"
#include "spec/yaml/yaml_node.h"

#define FRONT_DEFAULT_ACME "https://acme-v02.api.letsencrypt.org/directory"

enum { FRONT_HTTPS_PORT = 443 };

/* Who issues the certificates. */
enum front_tls { FRONT_TLS_ACME, FRONT_TLS_INTERNAL };

/* The addresses, `email` and `acme` have no braces, which Caddy would take for placeholders. */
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

/*
 * Reports what does not fit between a front and the other keys of the host's file, whose tree is
 * `root`. The pattern and the console's name may be NULL.
 */
void front_config_check(const struct front_config *front, const char *pattern,
			const char *console_name, const struct yaml_node *root,
			struct report *report);

/* The IP address of `http` or `https`, without brackets, or "". The caller frees it. */
char *front_address_ip(const char *address);
unsigned front_address_port(const char *address);

/* A certificate and its key, as the host's file names them. */
#pragma once

struct type;

struct tls_config {
	char *cert_file, *key_file;
};

extern const struct type type_tls; /* struct tls_config */

#include "spec/host/tls_config.h"

#include "spec/fields/field.h"
#include "spec/host/forge_config.h"

static const struct field fields[] = {
	{ "cert_file", &type_host_path, offsetof(struct tls_config, cert_file), 0,
	  "The certificate and its chain, in PEM." },
	{ "key_file", &type_host_path, offsetof(struct tls_config, key_file), 0,
	  "Its unencrypted private key, in PEM." },
	{ 0 },
};

const struct type type_tls = { &form_object, .fields = fields };

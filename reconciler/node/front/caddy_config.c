#include "node/front/caddy_config.h"

#include <string.h>

#include "base/text.h"
#include "node/front/caddy_paths.h"
#include "node/front/caddy_routes.h"

/* How long requests may take to finish when Caddy stops. */
#define GRACE_PERIOD "3s"
#define HEADER_TIMEOUT "30s"
/* The name of the logger. */
#define FAILED_REQUESTS "http.log.error"

/* An address of this machine at which that listener answers. */
static char *own_ip_of(const char *address)
{
	owned(char) ip = front_address_ip(address);

	if (!*ip || text_equal(ip, "0.0.0.0"))
		return text_copy("127.0.0.1");
	return text_equal(ip, "::") ? text_copy("::1") : take(ip);
}

/* HTTP/3 is left out, as it would listen on UDP. So are Caddy's own redirects and issuers. */
static json_t *server(const char *address, json_t *routes)
{
	return json_pack("{s[s] so s{so} s[ss] s{sb} ss}", "listen", address, "routes", routes,
			 "errors", "routes", caddy_error_routes(), "protocols", "h1", "h2",
			 "automatic_https", "disable", true, "read_header_timeout", HEADER_TIMEOUT);
}

static json_t *http_app(const struct config *config)
{
	const struct front_config *front = &config->front;
	owned(char) own_ip = own_ip_of(front->http);
	json_t *https = server(front->https, caddy_https_routes(config));

	json_object_set_new(https, "tls_connection_policies", json_pack("[{}]"));
	return json_pack("{si si ss s{so so}}", "http_port", (int)front_address_port(front->http),
			 "https_port", (int)front_address_port(front->https), "grace_period",
			 GRACE_PERIOD, "servers", "https", https, "http",
			 server(front->http, caddy_http_routes(config, own_ip)));
}

/*
 * For a challenge, Caddy opens a listener unless that address is in use, so it is given the front's
 * own. It takes only one IP address for both kinds of challenge.
 */
static json_t *challenges(const struct front_config *front)
{
	owned(char) http_ip = front_address_ip(front->http);
	owned(char) https_ip = front_address_ip(front->https);

	return json_pack("{ss s{si} s{si sb}}", "bind_host", http_ip, "http", "alternate_port",
			 (int)front_address_port(front->http), "tls-alpn", "alternate_port",
			 (int)front_address_port(front->https), "disabled",
			 !text_equal(http_ip, https_ip));
}

/* Without `test_ca`, Caddy would retry at Let's Encrypt's staging server. */
static json_t *issuer(const struct front_config *front)
{
	const char *directory = front->acme ? front->acme : FRONT_DEFAULT_ACME;

	if (front->tls == FRONT_TLS_INTERNAL)
		return json_pack("{ss}", "module", "internal");
	return json_pack("{ss ss ss ss* so so*}", "module", "acme", "ca", directory, "test_ca",
			 directory, "email", front->email, "challenges", challenges(front),
			 "trusted_roots_pem_files",
			 front->acme_ca_file ? json_pack("[s]", CADDY_ACME_CA) : NULL);
}

/* The one policy is for every name, so Caddy never turns to its default issuers. */
static json_t *tls_app(const struct front_config *front)
{
	owned(char) ip = own_ip_of(front->http);
	owned(char) host = strchr(ip, ':') ? text_format("[%s]", ip) : text_copy(ip);
	owned(char) ask = text_format("http://%s:%u" CADDY_ASK_PATH, host,
				      front_address_port(front->http));
	json_t *policy = json_pack("{s[o] sb sb}", "issuers", issuer(front), "on_demand", true,
				   "disable_ocsp_stapling", true);

	return json_pack("{sb s{s[o] s{ss}}}", "disable_ocsp_stapling", true, "automation",
			 "policies", policy, "on_demand", "ask", ask);
}

static json_t *pki_app(const struct front_config *front)
{
	if (front->tls != FRONT_TLS_INTERNAL)
		return NULL;
	return json_pack("{s{s{ss sb}}}", "certificate_authorities", "local", "name",
			 "Paddock's front", "install_trust", false);
}

/* A request's URL and headers may hold a code or a token. */
static json_t *log_encoder(void)
{
	return json_pack("{ss s{ss} s{s{ss} s{ss}}}", "format", "filter", "wrap", "format", "json",
			 "fields", "request>uri", "filter", "delete", "request>headers", "filter",
			 "delete");
}

/* Caddy logs a failed request only at its lowest level, if an error route has answered it. */
static json_t *logging(void)
{
	return json_pack("{s{s{so s[s]} s{so s[s] ss}}}", "logs", "default", "encoder",
			 log_encoder(), "exclude", FAILED_REQUESTS, "failures", "encoder",
			 log_encoder(), "include", FAILED_REQUESTS, "level", "DEBUG");
}

json_t *caddy_config(const struct config *config)
{
	return json_pack("{s{sb s{sb}} so s{ss ss} s{so so so*}}", "admin", "disabled", true,
			 "config", "persist", false, "logging", logging(), "storage", "module",
			 "file_system", "root", CADDY_STORAGE_MOUNT, "apps", "http",
			 http_app(config), "tls", tls_app(&config->front), "pki",
			 pki_app(&config->front));
}

void caddy_config_add_certificate(json_t *caddy, const char *chain, const char *key)
{
	json_object_set_new(json_object_get(json_object_get(caddy, "apps"), "tls"), "certificates",
			    json_pack("{s[{so so}]}", "load_pem", "certificate", json_text(chain),
				      "key", json_text(key)));
}

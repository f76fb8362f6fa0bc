#include "node/network/gateway_proxy.h"

#include "base/file.h"
#include "base/launch.h"
#include "base/text.h"
#include "node/network/proxy.h"
#include "node/storage/gateway_counts.h"
#include "spec/stack/gateways.h"
#include "supervision/gateway_route.h"

/* paddock_expiry@.service and paddock_stop.service use this name too. */
#define PROXY_NAME "gateway"

static int remove_withdrawn(const char *routes, const struct gateways *gateways, struct error *err)
{
	scoped(strings) names = { 0 };

	if (directory_list(routes, &names, err) < 0)
		return -1;
	list_each (name, &names) {
		owned(char) path = text_format("%s/%s", routes, *name);

		if (!gateways_find(gateways, *name) && file_remove(path, err) < 0)
			return -1;
	}
	return 0;
}

/* A running proxy notices the new files by itself. */
static int write_routes(const struct proxy *proxy, const struct pairs *secrets, struct error *err)
{
	const struct release *release = proxy->record->release;
	owned(char) routes = text_format("%s" GATEWAY_ROUTES, proxy->root);

	if (directory_make(routes, 0755, err) < 0 ||
	    remove_withdrawn(routes, &release->spec->gateways, err) < 0)
		return -1;
	list_each (gateway, &release->spec->gateways) {
		owned(char) path = text_format("%s/%s", routes, gateway->name);
		owned(char) secret = text_copy(pairs_get(secrets, gateway->name));
		const struct gateway_route route = { .url = gateway->url,
						     .header = gateway->header,
						     .prefix = gateway->prefix,
						     .secret = secret,
						     .max_requests = gateway->max_requests,
						     .exempt = release->terms.private_egress };

		if (gateway_route_write(path, &route, err) < 0)
			return -1;
	}
	return 0;
}

/* systemd follows a link to the counts, so the data directory's path needs no quoting. */
static int define_service(const struct proxy *proxy, const char *counts, struct definition *service,
			  struct error *err)
{
	owned(char) link = text_format("%s.counts", proxy->root);

	definition_add(service, "User", "paddock-gateway-%u", (unsigned)proxy->record->uid);
	definition_add(service, "ExecStart", LAUNCH_HELPERS "/paddock-gateway");
	definition_add(service, "BindPaths", "%s:" GATEWAY_COUNTS, link);
	definition_add(service, "BindReadOnlyPaths", "-/etc/ssl/certs");
	/* Its memory holds the secrets. */
	definition_add(service, "LimitCORE", "0");
	/* A stack must not be able to fill the journal with refusals. */
	definition_add(service, "LogRateLimitBurst", "1500");
	return file_link(link, counts, err);
}

int gateway_proxy_set(struct host *host, const struct record *record, const struct pairs *secrets,
		      struct error *err)
{
	scoped(proxy) proxy = proxy_of(record, PROXY_NAME, HOLDER_STACK, GATEWAY_PORT);
	scoped(definition) service = { 0 };
	owned(char) counts = NULL;

	if (record->release->spec->gateways.count == 0) {
		if (proxy_close(host, &proxy, err) < 0)
			return error_wrap(err, "cannot close the gateways");
		return 0;
	}
	if (gateway_counts_prepare(host_data_dir(host), record, &counts, err) < 0 ||
	    write_routes(&proxy, secrets, err) < 0 ||
	    define_service(&proxy, counts, &service, err) < 0 ||
	    proxy_open(host, &proxy, &service, err) < 0)
		return error_wrap(err, "cannot open the gateways");
	return 0;
}

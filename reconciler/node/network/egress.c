#include "node/network/egress.h"

#include "base/launch.h"
#include "node/network/proxy.h"
#include "spec/stack/egress.h"

#define RULES "/rules/list"

/* A running proxy notices the new file by itself. */
static int write_rules(const struct proxy *proxy, const struct strings *allowed,
		       const struct terms *terms, struct error *err)
{
	scoped(buffer) text = { 0 };

	buffer_add_text(&text, "version 1\n");
	list_each (pattern, allowed)
		buffer_printf(&text, "allow %s\n", *pattern);
	list_each (address, &terms->private_egress)
		buffer_printf(&text, "private %s\n", *address);
	return proxy_put_file(proxy, RULES, buffer_text(&text), err);
}

int egress_provide(struct host *host, const struct record *record, enum holder_kind kind,
		   const struct strings *allowed, struct error *err)
{
	scoped(proxy) proxy = proxy_of(record, holder_name(kind), kind, EGRESS_PORT);
	scoped(definition) service = { 0 };

	if (allowed->count == 0) {
		if (proxy_close(host, &proxy, err) < 0)
			return error_wrap(err, "cannot close the egress proxy");
		return 0;
	}
	definition_add(&service, "User", "paddock-egress-%u", (unsigned)record->uid);
	definition_add(&service, "ExecStart", LAUNCH_HELPERS "/paddock-egress " RULES);
	if (write_rules(&proxy, allowed, &record->release->terms, err) < 0 ||
	    proxy_open(host, &proxy, &service, err) < 0)
		return error_wrap(err, "cannot open the egress proxy");
	return 0;
}

int egress_set(struct host *host, const struct record *record, struct error *err)
{
	return egress_provide(host, record, HOLDER_STACK, &record->release->spec->egress, err);
}

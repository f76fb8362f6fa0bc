#include "spec/host/repo_url.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"

/* In place. */
static void cut_port(char *host)
{
	if (strchr(host, ':') && !text_ends_with(host, "]"))
		*strrchr(host, ':') = '\0';
}

void repo_url_split(const char *url, struct repo_url *parts)
{
	const char *scheme_end = strstr(url, "://");
	const char *start = scheme_end ? scheme_end + strlen("://") : url;
	const char *end = start + strcspn(start, scheme_end ? "/" : ":/");
	const char *at = memrchr(start, '@', (size_t)(end - start));
	const char *from = at ? at + 1 : start;
	owned(char) host = text_slice(from, (size_t)(end - from));

	if (!*host || *end != (scheme_end ? '/' : ':'))
		return;
	strings_split(&parts->segments, end + 1, "/");
	parts->is_http = text_after(url, "http://") || text_after(url, "https://");
	/* The port of SSH tells nothing about that of the web server. */
	if (!parts->is_http)
		cut_port(host);
	parts->site = text_format("%s://%s", text_after(url, "http://") ? "http" : "https", host);
}

void repo_url_release(struct repo_url *parts)
{
	free(parts->site);
	strings_release(&parts->segments);
}

char *repo_url_full_name(const struct repo_url *parts)
{
	size_t count = parts->segments.count;
	char *name = count < 2 ? NULL :
				 text_format("%s/%s", parts->segments.items[count - 2],
					     parts->segments.items[count - 1]);

	if (name && text_ends_with(name, ".git"))
		*strrchr(name, '.') = '\0';
	return name;
}

static char *host_name(const struct repo_url *parts)
{
	char *host = text_copy(strstr(parts->site, "://") + strlen("://"));

	cut_port(host);
	return host;
}

bool repo_url_shares_server(const struct repo_url *known, const struct repo_url *other)
{
	if (!known->site || !other->site)
		return false;
	if (!other->is_http) {
		owned(char) ours = host_name(known);
		owned(char) theirs = host_name(other);

		return strcasecmp(ours, theirs) == 0;
	}
	if (!known->is_http || strcasecmp(known->site, other->site) != 0 ||
	    known->segments.count != other->segments.count)
		return false;
	for (size_t i = 0; i + 2 < known->segments.count; i++)
		if (!text_equal(known->segments.items[i], other->segments.items[i]))
			return false;
	return true;
}

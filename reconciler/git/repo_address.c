#include "git/repo_address.h"

#include <ctype.h>
#include <string.h>

#include "base/strings.h"
#include "base/text.h"

/* Resolves "." and ".." in the path by its text alone. */
static char *join(const char *host, size_t host_length, const char *path)
{
	scoped(strings) given = { 0 };
	scoped(strings) kept = { 0 };

	strings_split(&given, path, "/");
	list_each (name, &given) {
		if (text_equal(*name, "..") && kept.count > 0)
			text_set(&kept.items[--kept.count], NULL);
		else if (!text_equal(*name, ".") && !text_equal(*name, ".."))
			strings_add(&kept, *name);
	}

	owned(char) joined = strings_join(&kept, "/");
	char *address = text_format("%.*s/%s", (int)host_length, host, joined);

	for (size_t i = 0; i < host_length; i++)
		address[i] = (char)tolower((unsigned char)address[i]);
	return address;
}

char *repo_address(const char *url)
{
	const char *scheme_end = strstr(url, "://");
	const char *host = scheme_end ? scheme_end + strlen("://") : url;
	const char *end = host + strcspn(host, "/");
	const char *at = memrchr(host, '@', (size_t)(end - host));

	if (text_after(url, "file://"))
		return join("", 0, end);
	host = at ? at + 1 : host;
	if (scheme_end)
		return join(host, (size_t)(end - host), end);

	/* As for git, "HOST:PATH" is SSH, and anything else is a path. */
	const char *colon = memchr(host, ':', (size_t)(end - host));

	return colon ? join(host, (size_t)(colon - host), colon + 1) : join("", 0, url);
}

char *repo_address_from(const char *base, const char *url)
{
	size_t host_length = strcspn(base, "/");
	owned(char) path = text_format("%s/%s", base + host_length, url);

	return join(base, host_length, path);
}

bool repo_url_is_relative(const char *url)
{
	return text_after(url, "./") || text_after(url, "../");
}

static char *simplify(const char *address, bool loosely)
{
	const char *path = address + strcspn(address, "/");
	bool folds = loosely && path != address;
	char *simple = text_format("%.*s%s", (int)strcspn(address, folds ? ":/" : "/"), address,
				   path);

	if (text_ends_with(simple, ".git"))
		simple[strlen(simple) - strlen(".git")] = '\0';
	if (text_ends_with(simple, "/"))
		simple[strlen(simple) - 1] = '\0';
	for (char *at = simple; folds && *at; at++)
		*at = (char)tolower((unsigned char)*at);
	return simple;
}

static const char *find(const struct pairs *addresses, const char *address, bool loosely)
{
	owned(char) wanted = simplify(address, loosely);

	list_each (known, addresses) {
		owned(char) simple = simplify(known->value, loosely);

		if (text_equal(simple, wanted))
			return known->key;
	}
	return NULL;
}

const char *repo_address_find(const struct pairs *addresses, const char *address)
{
	const char *equal = find(addresses, address, false);

	return equal ? equal : find(addresses, address, true);
}

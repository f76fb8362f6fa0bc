#include "spec/stack/egress.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "spec/fields/forms.h"

enum { HOST_LENGTH_MAX = 253, LABEL_LENGTH_MAX = 63 };

static char *host_of(const char *entry)
{
	return text_slice(entry, (size_t)(strrchr(entry, ':') - entry));
}

static const char *port_of(const char *entry)
{
	return strrchr(entry, ':') + 1;
}

/* The one spelling of an address, or NULL if the host is none. */
static char *spell_address(const char *host)
{
	bool bracketed = *host == '[' && text_ends_with(host, "]");
	owned(char) bare = bracketed ? text_slice(host + 1, strlen(host) - 2) : text_copy(host);
	int family = bracketed ? AF_INET6 : AF_INET;
	char text[INET6_ADDRSTRLEN];
	struct in6_addr address;

	if (inet_pton(family, bare, &address) != 1 ||
	    !inet_ntop(family, &address, text, sizeof(text)))
		return NULL;
	return text_format(bracketed ? "[%s]" : "%s", text);
}

/* The last label starts with a letter, since a resolver takes 127.1 and 0x7f for addresses. */
static bool is_host_name(const char *name)
{
	for (const char *label = name;;) {
		size_t length = strspn(label, "abcdefghijklmnopqrstuvwxyz0123456789-_");

		if (length == 0 || length > LABEL_LENGTH_MAX || *label == '-')
			return false;
		if (label[length] != '.')
			return !label[length] && islower((unsigned char)*label) &&
			       strlen(name) <= HOST_LENGTH_MAX;
		label += length + 1;
	}
}

static char *spell_host(const char *written)
{
	owned(char) host = text_copy(written);

	text_lower(host);
	if (text_equal(host, "*") || is_host_name(text_after(host, "*.") ? host + 2 : host))
		return take(host);
	return spell_address(host);
}

static int refuse_entry(const char *entry, const char *why, struct error *err)
{
	/* A URL is not quoted back: it may hold a password. */
	if (strpbrk(entry, "/@"))
		error_set(err, FAULT_INPUT,
			  "an entry is a host and a port, not a URL or a network");
	else
		error_set(err, FAULT_INPUT, "'%.60s' %s", entry, why);
	return error_hint(err, "write it like example.com:443, \"*.example.com:443\", "
			       "192.0.2.1:5432 or \"[2001:db8::1]:443\"");
}

static int refine_entry(char **entry, struct error *err)
{
	if (text_equal(*entry, "*"))
		text_set(entry, EGRESS_ANYWHERE);
	if (!strchr(*entry, ':') || text_ends_with(*entry, "]"))
		return refuse_entry(*entry, "has no port", err);

	owned(char) written = host_of(*entry);
	owned(char) host = spell_host(written);
	uint64_t port = 0;

	if (!host)
		return refuse_entry(*entry, "has no valid host", err);
	if (text_equal(port_of(*entry), "*"))
		text_move(entry, text_format("%s:*", host));
	else if (text_to_number(port_of(*entry), UINT16_MAX, &port) && port > 0)
		text_move(entry, text_format("%s:%u", host, (unsigned)port));
	else
		return refuse_entry(*entry, "has no valid port", err);
	return 0;
}

const struct type type_egress = {
	&form_set,
	.refine = refine_entry,
	.pattern = "^(\\*|(\\*|(\\*\\.)?[A-Za-z0-9._-]+|\\[[0-9A-Fa-f:.]+\\]):(\\*|[0-9]+))$",
};

static bool entry_covers(const char *wide, const char *narrow)
{
	owned(char) pattern = host_of(wide);
	owned(char) host = host_of(narrow);

	if (!text_equal(port_of(wide), "*") && !text_equal(port_of(wide), port_of(narrow)))
		return false;
	return *pattern == '*' ? text_ends_with(host, pattern + 1) : text_equal(host, pattern);
}

bool egress_covers(const struct strings *allowed, const char *entry)
{
	list_each (wide, allowed)
		if (entry_covers(*wide, entry))
			return true;
	return false;
}

bool egress_is_address(const char *entry)
{
	owned(char) host = host_of(entry);
	owned(char) address = spell_address(host);

	return address && !text_equal(port_of(entry), "*");
}

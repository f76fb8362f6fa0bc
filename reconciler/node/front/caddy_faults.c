#include "node/front/caddy_faults.h"

#include <netdb.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "node/front/caddy_paths.h"
#include "node/systemd/journal.h"
#include "spec/host/front_config.h"

/* A line of the log that is older than this is not about the present failure. */
enum { RECENT_US = 90 * 1000 * 1000 };
enum { QUOTED_MAX = 240 };

DEFINE_OWNED_AS(addresses, struct addrinfo, freeaddrinfo)

int caddy_require_program(struct error *err)
{
	if (access(CADDY_PROGRAM, X_OK) == 0)
		return 0;
	error_set(err, FAULT_INPUT, "the front needs Caddy, and '" CADDY_PROGRAM "' is missing");
	return error_hint(err, "install the package 'caddy', and then run "
			       "'systemctl disable --now caddy'");
}

/* Returns 0 or an errno. Unlike Caddy's own, this socket shares its port with no other. */
static int try_binding(const struct addrinfo *address)
{
	const int on = 1;
	owned_fd fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) < 0 ||
	    bind(fd, address->ai_addr, address->ai_addrlen) < 0)
		return errno;
	return 0;
}

static int require_address(const char *address, struct error *err)
{
	const struct addrinfo hints = { .ai_flags = AI_PASSIVE | AI_NUMERICHOST | AI_NUMERICSERV,
					.ai_socktype = SOCK_STREAM };
	owned(char) ip = front_address_ip(address);
	owned(addresses) found = NULL;
	int code = 0;

	if (getaddrinfo(*ip ? ip : NULL, strrchr(address, ':') + 1, &hints, &found) != 0)
		code = EINVAL;
	for (const struct addrinfo *each = found; each && !code; each = each->ai_next) {
		code = try_binding(each);
		/* Where every address is meant, the machine may lack IPv6. */
		if (!*ip && code == EAFNOSUPPORT)
			code = 0;
	}
	if (!code)
		return 0;
	error_code(err, code, "the front cannot listen on '%s'", address);
	if (code != EADDRINUSE)
		return error_hint(err, "see 'http' and 'https' under 'front' in the host's file");
	return error_hint(err,
			  "'ss -ltnp sport = :%u' shows what has the port; if it is Debian's own "
			  "caddy.service, run 'systemctl disable --now caddy'",
			  front_address_port(address));
}

int caddy_require_addresses(const char *http, const char *https, struct error *err)
{
	return require_address(http, err) < 0 ? -1 : require_address(https, err);
}

char *caddy_log_command(const struct host *host)
{
	owned(char) journal = host_file(host_data_dir(host), HOST_FILE_JOURNAL);

	if (host_state_of(host)->embedded)
		return text_format("journalctl -D %s -t " CADDY_LOG_IDENTIFIER, journal);
	return text_copy("journalctl -t " CADDY_LOG_IDENTIFIER);
}

/* Caddy's errors are long, and end with the cause. */
int caddy_explain_failure(const struct host *host, struct error *err)
{
	owned(char) line = journal_last_line(host_data_dir(host), CADDY_LOG_IDENTIFIER,
					     clock_now_us() - RECENT_US);
	size_t skipped = line && strlen(line) > QUOTED_MAX ? strlen(line) - QUOTED_MAX : 0;
	owned(char) shown = text_one_line(line ? line + skipped : "it has logged nothing");
	owned(char) command = caddy_log_command(host);

	error_set(err, FAULT_TRANSIENT, "the front's Caddy does not start: %s%s",
		  skipped ? "..." : "", shown);
	return error_hint(err, "'%s' shows its log", command);
}

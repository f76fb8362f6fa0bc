#include "api/upgrade.h"

#include <fcntl.h>
#include <gnutls/gnutls.h>
#include <unistd.h>

#include "base/file.h"

#define RESPONSE \
	"HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: " STREAM_PROTOCOL \
	"\r\n\r\n"

struct upgrade {
	int fd; /* a copy of the connection's, since the loop can watch a descriptor only once */
	struct stream *stream;
	gnutls_session_t session; /* with TLS; or NULL */
};

static ssize_t as_system_call(ssize_t result)
{
	errno = result == GNUTLS_E_AGAIN || result == GNUTLS_E_INTERRUPTED ? EAGAIN : ECONNRESET;
	return MAX(result, -1);
}

static ssize_t receive_tls(void *context, void *bytes, size_t size)
{
	const struct upgrade *upgrade = context;

	return as_system_call(gnutls_record_recv(upgrade->session, bytes, size));
}

static ssize_t send_tls(void *context, const void *bytes, size_t size)
{
	const struct upgrade *upgrade = context;

	return as_system_call(gnutls_record_send(upgrade->session, bytes, size));
}

static int open_carrier(struct upgrade *upgrade, struct MHD_Connection *http,
			struct carrier *carrier, struct error *err)
{
	int fd = MHD_get_connection_info(http, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
	const union MHD_ConnectionInfo *tls =
		MHD_get_connection_info(http, MHD_CONNECTION_INFO_GNUTLS_SESSION);

	upgrade->fd = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	if (upgrade->fd < 0)
		return error_errno(err, "cannot take the connection over");
	*carrier = (struct carrier){ upgrade->fd };
	if (!tls)
		return 0;
	upgrade->session = tls->tls_session;
	*carrier = (struct carrier){ upgrade->fd, receive_tls, send_tls, upgrade };
	return 0;
}

int upgrade_new(sd_event *events, struct MHD_Connection *http, int socket, stream_ending *ended,
		void *context, struct upgrade **out, struct error *err)
{
	struct stream_options options = { .response = RESPONSE,
					  .ended = ended,
					  .context = context };
	owned(upgrade) upgrade = xalloc(sizeof(*upgrade));
	owned_fd taken = socket;

	if (open_carrier(upgrade, http, &options.carrier, err) < 0 ||
	    stream_new(events, fd_take(&taken), &options, &upgrade->stream, err) < 0)
		return -1;
	*out = take(upgrade);
	return 0;
}

void upgrade_free(struct upgrade *upgrade)
{
	if (!upgrade)
		return;
	stream_free(upgrade->stream);
	fd_close(&upgrade->fd);
	free(upgrade);
}

void upgrade_abort(struct upgrade *upgrade, const char *refusal)
{
	stream_abort(upgrade->stream, refusal);
}

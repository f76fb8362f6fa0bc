#include "net/probe.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <sched.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#define STATUS_LINE "HTTP/1.1 200"

/* An HTTP request shows in a service's log, so a failed one is not repeated at once. */
enum { REQUEST_PAUSE_MS = 100 };

struct probe {
	pid_t pid;
	unsigned port;
	int64_t patience_ms;
	char *path, *request; /* or NULL */
	char *failure;

	int fd; /* of the present attempt, or -1 */
	bool sent;
	bool connected; /* in any attempt so far */
	bool has_failed;
	int64_t due_ms; /* when to give up the attempt, or to begin the next */
};

static char *request_for(const char *path, unsigned port)
{
	scoped(buffer) request = { 0 };

	buffer_add_text(&request, "GET ");
	for (const unsigned char *at = (const unsigned char *)path; *at; at++)
		buffer_printf(&request, *at > ' ' && *at < 0x7f ? "%c" : "%%%02X", *at);
	buffer_printf(&request,
		      " HTTP/1.1\r\nHost: localhost:%u\r\nUser-Agent: paddock\r\n"
		      "Accept: */*\r\nConnection: close\r\n\r\n",
		      port);
	return buffer_take(&request);
}

struct probe *probe_new(pid_t pid, unsigned port, const char *http_path, int64_t patience_ms)
{
	struct probe *probe = xalloc(sizeof(*probe));

	*probe = (struct probe){
		.pid = pid,
		.port = port,
		.patience_ms = patience_ms,
		.path = text_copy(http_path),
		.request = http_path ? request_for(http_path, port) : NULL,
		.failure = text_format("port %u accepts no connection on " PROBE_ADDRESS, port),
		.fd = -1
	};
	return probe;
}

void probe_free(struct probe *probe)
{
	if (!probe)
		return;
	fd_close(&probe->fd);
	free(probe->path);
	free(probe->request);
	free(probe->failure);
	free(probe);
}

const char *probe_failure(const struct probe *probe)
{
	return probe->failure;
}

bool probe_has_connected(const struct probe *probe)
{
	return probe->connected;
}

bool probe_has_failed(const struct probe *probe)
{
	return probe->has_failed;
}

static int new_socket(int family)
{
	return socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

/* A socket stays in the network namespace that it was made in. */
int probe_socket_in(int network, int family, struct error *err)
{
	owned_fd own = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);

	if (own < 0 || setns(network, CLONE_NEWNET) < 0)
		return error_errno(err, "cannot enter the stack's network");

	owned_fd made = new_socket(family);

	if (setns(own, CLONE_NEWNET) < 0 || made < 0)
		return error_errno(err, "cannot make a socket in the stack's network");
	return fd_take(&made);
}

/* If the process is gone, no socket is made. */
static int open_socket(struct probe *probe, struct error *err)
{
	if (!probe->pid)
		return (probe->fd = new_socket(AF_INET)) < 0 ?
			       error_errno(err, "cannot make a socket") :
			       0;

	owned(char) path = text_format("/proc/%d/ns/net", (int)probe->pid);
	owned_fd inside = open(path, O_RDONLY | O_CLOEXEC);

	if (inside < 0)
		return errno == ENOENT || errno == ESRCH ?
			       0 :
			       error_errno(err, "cannot open '%s'", path);
	return (probe->fd = probe_socket_in(inside, AF_INET, err)) < 0 ? -1 : 0;
}

static void start_over(struct probe *probe)
{
	probe->has_failed = probe->has_failed || probe->fd >= 0;
	fd_close(&probe->fd);
	probe->due_ms = clock_monotonic_ms() + (probe->sent ? REQUEST_PAUSE_MS : 0);
	probe->sent = false;
}

/* On a non-blocking socket, a second connect() tells the result of the first. */
static bool is_connected(struct probe *probe)
{
	const struct sockaddr_in address = { .sin_family = AF_INET,
					     .sin_port = htons((uint16_t)probe->port),
					     .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };

	for (int call = 0; call < 2; call++) {
		if (connect(probe->fd, (const struct sockaddr *)&address, sizeof(address)) == 0 ||
		    errno == EISCONN) {
			probe->connected = true;
			return true;
		}
		if (errno != EINPROGRESS && errno != EALREADY) {
			start_over(probe);
			break;
		}
	}
	return false;
}

static void send_request(struct probe *probe)
{
	size_t size = strlen(probe->request);

	probe->sent = true;
	if (!text_after(probe->failure, "GET "))
		text_move(&probe->failure, text_format("GET %s gets no answer", probe->path));
	if (send(probe->fd, probe->request, size, MSG_NOSIGNAL) != (ssize_t)size)
		start_over(probe);
}

static bool has_good_answer(struct probe *probe)
{
	char line[sizeof(STATUS_LINE)] = "";
	ssize_t got = recv(probe->fd, line, sizeof(line) - 1, MSG_PEEK);
	uint64_t status = 0;

	if (got < 0 ? errno == EAGAIN : got > 0 && (size_t)got < sizeof(line) - 1)
		return false;
	if (text_after(line, "HTTP/1.") && text_to_number(line + strlen("HTTP/1.1 "), 999, &status))
		text_move(&probe->failure, text_format("GET %s answers with status %u", probe->path,
						       (unsigned)status));
	/* To close with unread bytes resets the connection, which many servers log as an error. */
	for (int64_t until_ms = clock_monotonic_ms() + REQUEST_PAUSE_MS;;) {
		struct pollfd more = { .fd = probe->fd, .events = POLLIN };
		int left_ms = clock_left_ms(until_ms);

		if (left_ms == 0 || poll(&more, 1, left_ms) <= 0 ||
		    recv(probe->fd, NULL, 1 << 20, MSG_TRUNC) <= 0)
			break;
	}
	start_over(probe);
	return status >= 200 && status < 400;
}

int probe_advance(struct probe *probe, bool *passed, struct error *err)
{
	bool due = clock_monotonic_ms() >= probe->due_ms;

	*passed = false;
	if (due) {
		start_over(probe);
		probe->due_ms = clock_monotonic_ms() + probe->patience_ms;
		if (open_socket(probe, err) < 0)
			return -1;
	}
	if (probe->fd < 0)
		return 0;
	if (probe->sent)
		*passed = has_good_answer(probe);
	else if (!probe->request)
		*passed = is_connected(probe);
	else if (is_connected(probe))
		send_request(probe);
	return 0;
}

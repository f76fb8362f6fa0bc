/*
 * paddock mcp-http: serves the requests to /mcp of one key. routes/mcp_servers.h says how the
 * reconciler starts it, and how the requests get here.
 */
#include <limits.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/descriptor_passing.h"
#include "base/text.h"
#include "cli/mcp/http_exchange.h"
#include "loop/alarm.h"
#include "worker/privileges.h"

enum { MEMORY_BYTES = 512 << 20, IDLE_MS = 60 * 1000 };

struct http_server {
	struct http_exchanges exchanges;
	int reconciler;
	sd_event_source *arrivals; /* NULL once no more can come */
	struct alarm idle;
};

static int on_arrival(sd_event_source *source UNUSED, int fd, uint32_t events, void *context)
{
	struct http_server *server = context;
	int socket = descriptor_receive(fd);

	if (socket >= 0) {
		http_exchange_start(&server->exchanges, socket);
		alarm_set(&server->idle, IDLE_MS);
	} else if (events & EPOLLRDHUP) {
		server->arrivals = sd_event_source_disable_unref(server->arrivals);
		/* Any `wait` would go to the next server, which does not know these calls. */
		calls_drop_deadlines(server->exchanges.calls);
		alarm_set(&server->idle, 0);
	}
	return 0;
}

/*
 * To exit at once would lose a request that is just being passed. After the shutdown, those that
 * were passed can still be received, and the reconciler gives any other to a new server.
 */
static void on_idle(void *context)
{
	struct http_server *server = context;

	alarm_set(&server->idle, IDLE_MS);
	if (server->exchanges.count > 0 || !calls_are_over(server->exchanges.calls))
		return;
	if (server->arrivals)
		shutdown(server->reconciler, SHUT_RD);
	else
		sd_event_exit(server->exchanges.loop, 0);
}

static int serve(struct http_server *server, const struct invocation *cli, struct error *err)
{
	struct http_exchanges *exchanges = &server->exchanges;
	int code = sd_event_new(&exchanges->loop);

	if (code >= 0)
		code = sd_event_add_io(exchanges->loop, &server->arrivals, server->reconciler,
				       EPOLLIN | EPOLLRDHUP, on_arrival, server);
	if (code >= 0) {
		exchanges->calls = calls_new(exchanges->loop, cli);
		alarm_init(&server->idle, exchanges->loop, on_idle, server);
		alarm_set(&server->idle, IDLE_MS);
		code = sd_event_loop(exchanges->loop);
	}
	return code < 0 ? error_code(err, -code, "cannot wait for requests") : 0;
}

static int run(const struct invocation *cli, struct error *err)
{
	const struct invocation confined = { cli->command, .data_dir = "/" };
	uint64_t reconciler = 0, user = 0;

	if (!text_to_number(cli_operand(cli, 0), INT_MAX, &reconciler) ||
	    !text_to_number(cli_operand(cli, 1), USER_MCP_LAST, &user) || user < USER_MCP_FIRST)
		return error_set(err, FAULT_USAGE, "this command is started by 'paddock serve'");

	const struct confinement confinement = { .user = (uid_t)user,
						 .root = cli->data_dir,
						 .memory_bytes = MEMORY_BYTES };

	prctl(PR_SET_NAME, "paddock");
	if (privileges_drop(&confinement, err) < 0)
		return -1;

	struct http_server server = { .reconciler = (int)reconciler };

	/* Handlers at exit, such as a sanitizer's, need files that this root does not have. */
	_exit(serve(&server, &confined, err) < 0 ? error_report(err) : EXIT_SUCCESS);
}

CLI_COMMAND(mcp_http) = {
	.position = 380,
	.name = "mcp-http",
	.operands = "DESCRIPTOR USER",
	.min_operands = 2,
	.max_operands = 2,
	.description = "Serves the requests to /mcp of one key. Only the reconciler runs this.",
	.example = "paddock mcp-http 7 2000201",
	.run = run,
};

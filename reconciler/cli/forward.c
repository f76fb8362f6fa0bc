/* paddock forward */
#include <netinet/in.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/client/client.h"

enum { ACCEPT_RETRY_MS = 100 };

static int listen_on_loopback(uint16_t *port, struct error *err)
{
	struct sockaddr_in address = { AF_INET, htons(*port), { htonl(INADDR_LOOPBACK) } };
	owned_fd fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) == 0 &&
	    bind(fd, &address, sizeof(address)) == 0 && listen(fd, SOMAXCONN) == 0 &&
	    getsockname(fd, &address, &(socklen_t){ sizeof(address) }) == 0) {
		*port = ntohs(address.sin_port);
		return fd_take(&fd);
	}
	error_errno(err, "cannot listen on 127.0.0.1:%u", *port);
	return *port ? error_hint(err, "name another port, or none to get a free one") : -1;
}

static void on_ended(void *events, const struct error *failure, bool is_remote)
{
	/* A local program that drops its connection knows why. */
	if (failure && is_remote) {
		owned(char) text = text_one_line(failure->text);

		fprintf(stderr, "error: a connection was ended: %s\n", text);
	}
	sd_event_exit(events, 0);
}

/* Takes the connection, and carries it until it ends. */
static int carry(const struct invocation *cli, const json_t *body, int connection,
		 struct error *err)
{
	__attribute__((cleanup(sd_event_unrefp))) sd_event *events = NULL;
	scoped(carrier) carrier = { .fd = -1 };
	owned(stream) stream = NULL;
	owned_fd local = connection;
	int code = sd_event_new(&events);

	if (code < 0)
		return error_code(err, code, "cannot set up the event loop");
	if (client_open_stream(cli, cli_operand(cli, 0), "/forward", body, &carrier, err) < 0) {
		/* The reason is to be there by the time that the local program fails. */
		error_print(err, stderr);
		error_release(err);
		socket_reset_on_close(local);
		return 0;
	}
	if (stream_new(events, fd_take(&local),
		       &(struct stream_options){ carrier, .ended = on_ended, .context = events },
		       &stream, err) < 0)
		return -1;
	code = sd_event_loop(events);
	return code < 0 ? error_code(err, code, "the event loop failed") : 0;
}

/* Each connection has a process, so that one which is slow to be made holds up no other. */
static int start_process(const struct invocation *cli, const json_t *body, int listener,
			 int connection, struct error *err)
{
	const pid_t parent = getpid(), child = fork();

	if (child != 0)
		return child < 0 ? error_errno(err, "cannot fork") : 0;
	close(listener);
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent &&
	    carry(cli, body, connection, err) < 0)
		error_print(err, stderr);
	_exit(EXIT_SUCCESS);
}

/* Returns only once the key is refused. After any other failure, a later connection may work. */
static int serve(const struct invocation *cli, const json_t *body, int listener, struct error *err)
{
	signal(SIGPIPE, SIG_IGN);
	/* The kernel then reaps the processes that end. */
	signal(SIGCHLD, SIG_IGN);
	for (;;) {
		owned_fd connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC);

		if (connection < 0) {
			error_errno(err, "cannot accept a connection");
			log_error(err);
			clock_sleep_ms(ACCEPT_RETRY_MS);
			continue;
		}
		if (client_prepare_streams(cli, err) == 0 &&
		    start_process(cli, body, listener, connection, err) == 0)
			continue;
		socket_reset_on_close(connection);
		if (err->kind == FAULT_DENIED)
			return -1;
		error_print(err, stderr);
		error_release(err);
	}
}

/* No service's name starts with a digit. */
static json_t *describe_target(const char *operand)
{
	uint64_t port = 0;

	return text_to_number(operand, INT64_MAX, &port) ?
		       json_pack("{sI}", "port", (json_int_t)port) :
		       json_pack("{so}", "service", json_text(operand));
}

static int run(const struct invocation *cli, struct error *err)
{
	const char *stack = cli_operand(cli, 0), *wanted = cli_operand(cli, 2);
	owned(json) body = describe_target(cli_operand(cli, 1));
	owned(json) target = NULL;
	uint64_t number = 0;

	if (wanted && !text_to_number(wanted, UINT16_MAX, &number))
		return error_set(err, FAULT_USAGE, "LOCAL_PORT takes a number up to %d, not '%s'",
				 UINT16_MAX, wanted);

	uint16_t port = (uint16_t)number;
	owned_fd listener = listen_on_loopback(&port, err);

	if (listener < 0 || client_prepare_streams(cli, err) < 0 ||
	    client_call_stack(cli, "POST", stack, "/forward", body, &target, err) < 0)
		return -1;
	printf("127.0.0.1:%u\n", port);
	if (fflush(stdout) != 0)
		return error_errno(err, "cannot write the output");
	if (isatty(STDERR_FILENO))
		fprintf(stderr, "forwarding to port %d in '%s'; Ctrl-C ends it\n",
			(int)json_get_number(target, "port"), stack);
	return serve(cli, body, listener, err);
}

CLI_COMMAND(forward) = {
	.position = 95,
	.name = "forward",
	.operands = "STACK SERVICE|PORT [LOCAL_PORT]",
	.min_operands = 2,
	.max_operands = 3,
	.summary = "reach a port inside a stack from this machine",
	.description =
		"Listens on 127.0.0.1, on LOCAL_PORT or else on a free port, and prints that address.\n"
		"Until it is interrupted, it carries each connection to the service's 'port' inside\n"
		"the stack. SERVICE-NAME stands for one of its 'ports'. The service need not be\n"
		"published. A number stands for any port on which a process of the stack listens,\n"
		"such as a detached command. Every user of this machine can connect.",
	.example = "paddock forward shop-pr-12 db 15432",
	.run = run,
};

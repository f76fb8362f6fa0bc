#include "worker/serve.h"

#include <malloc.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/descriptor_passing.h"
#include "base/log.h"
#include "base/text.h"
#include "worker/message.h"
#include "worker/programs.h"

/* Takes the line. A reconciler that has gone ends the process, so failures are not looked at. */
static void send_line(char *line)
{
	puts(line);
	fflush(stdout);
	free(line);
}

void worker_report_progress(const char *text)
{
	send_line(message_encode(json_pack("{so}", "progress", json_text(text ? text : ""))));
}

/* The output is a pipe, but the input is a socket. */
int worker_pass_descriptor(int fd, struct error *err)
{
	return descriptor_send(STDIN_FILENO, fd) < 0 ?
		       error_errno(err, "cannot pass a descriptor") :
		       0;
}

/* It is made in advance, since a signal's handler may not allocate. */
static char *overrun_reply;

static void on_overrun(int signal_number UNUSED)
{
	_exit(write(STDOUT_FILENO, overrun_reply, strlen(overrun_reply)) < 0 ? EXIT_FAILURE :
									       EXIT_SUCCESS);
}

void worker_bound_cpu(int seconds, const struct error *failure)
{
	owned(char) line = message_encode_error(failure, true);

	text_move(&overrun_reply, text_format("%s\n", line));
	signal(SIGPROF, on_overrun);
	setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_sec = seconds }, NULL);
}

/* NULL at the end of the input. */
static json_t *receive(void)
{
	owned(char) line = NULL;
	scoped(error) err = { 0 };
	json_t *message = NULL;
	size_t room = 0;
	ssize_t length = getline(&line, &room, stdin);

	if (length > 0 && json_parse(line, (size_t)length, &message, &err) < 0) {
		error_wrap(&err, "cannot read a request");
		log_error(&err);
	}
	return message;
}

static const json_t *member_or_null(const json_t *message, const char *key)
{
	const json_t *value = json_object_get(message, key);

	return json_is_null(value) ? NULL : value;
}

static int handle(const struct worker_service *service, const json_t *request, json_t **result,
		  struct error *err)
{
	const char *kind = json_get_text(request, "kind");
	const struct worker_handler *handler = service->handlers;

	while (handler->kind && !text_equal(handler->kind, kind))
		handler++;
	if (handler->handle)
		return handler->handle(member_or_null(request, "arguments"), result, err);
	return error_set(err, FAULT_USAGE, "%s has no request '%s'", program_invocation_short_name,
			 kind ? kind : "");
}

static void answer(const struct worker_service *service, const json_t *request)
{
	owned(json) result = NULL;
	scoped(error) err = { 0 };
	int handled = handle(service, request, &result, &err);

	if (overrun_reply)
		setitimer(ITIMER_PROF, &(struct itimerval){ 0 }, NULL);
	if (handled < 0)
		send_line(message_encode_error(&err, false));
	else
		send_line(message_encode(json_pack("{sO?}", "result", result)));
}

static bool may_proceed(const json_t *request)
{
	if (!json_get_flag(request, "held"))
		return true;

	owned(json) message = receive();

	return json_get_flag(message, "proceed");
}

int worker_serve(const struct worker_service *service)
{
	scoped(error) err = { 0 };

	program_set_name();

	owned(json) first = receive();

	if (!json_object_get(first, "setup")) {
		fprintf(stderr, "error: only the reconciler runs %s\n",
			program_invocation_short_name);
		return EXIT_FAILURE;
	}
	if (service->prepare && service->prepare(member_or_null(first, "setup"), &err) < 0) {
		send_line(message_encode_error(&err, true));
		return EXIT_FAILURE;
	}
	for (;;) {
		/* The process may now be idle for long, so it gives back what it has freed. */
		malloc_trim(0);

		owned(json) request = receive();

		if (json_get_text(request, "title"))
			program_set_title(json_get_text(request, "title"));
		if (!request || !may_proceed(request))
			return EXIT_SUCCESS;
		answer(service, request);
	}
}

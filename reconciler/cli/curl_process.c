#include "cli/curl_process.h"

#include <signal.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"

enum { REPLY_MAX = 256 << 20, STDERR_MAX = 64 << 10, STATUS_DIGITS = 3 };

/* Adds a line in the syntax of `curl --config`. */
static void add_option(struct buffer *options, const char *name, const char *value)
{
	buffer_printf(options, "%s \"", name);
	for (; *value; value++) {
		if (strchr("\"\\\n", *value))
			buffer_add_text(options, "\\");
		buffer_add(options, *value == '\n' ? "n" : value, 1);
	}
	buffer_add_text(options, "\"\n");
}

static void write_options(const struct curl_request *request, struct buffer *options)
{
	const char *ca_file = getenv("PADDOCK_CA_FILE");

	buffer_add_text(options, "silent\nshow-error\ngloboff\ncompressed\nconnect-timeout 10\n");
	add_option(options, "url", request->url);
	add_option(options, "request", request->method);
	add_option(options, "user-agent", "paddock/" PADDOCK_VERSION);
	add_option(options, "write-out", "%{http_code}");
	list_each (header, request->headers)
		add_option(options, "header", *header);
	if (request->body)
		add_option(options, "data-binary", "@-");
	/* A proxy from the environment would read a plain request, token and all. */
	if (!text_after(request->url, "https://"))
		add_option(options, "noproxy", "*");
	if (request->has_time_limit)
		add_option(options, "max-time", "30");
	if (ca_file)
		add_option(options, "cacert", ca_file);
}

int curl_process_start(struct curl_process *curl, const struct curl_request *request,
		       struct error *err)
{
	owned_fd body = process_input(request->body, request->body ? strlen(request->body) : 0);
	owned(char) self = path_absolute("/proc/self");
	scoped(buffer) options = { 0 };
	scoped(process) process = { 0 };

	write_options(request, &options);
	curl->options = process_input(options.data, options.size);
	curl->output = process_input(NULL, 0);
	curl->stderr_fd = process_input(NULL, 0);
	if (body < 0 || curl->options < 0 || curl->output < 0 || curl->stderr_fd < 0)
		return error_errno(err, "cannot run 'curl'");
	/* The options hold the token, so they are not arguments, which every user can read. */
	strings_add_many(&process.argv, "curl", "--disable", "--config");
	strings_addf(&process.argv, "%s/fd/%d", self, curl->options);
	/* Only PADDOCK_CA_FILE changes whom it trusts. */
	pairs_set(&process.env, "CURL_CA_BUNDLE", NULL);
	pairs_set(&process.env, "SSL_CERT_FILE", NULL);
	pairs_set(&process.env, "SSL_CERT_DIR", NULL);
	if (process_start(&process, (const int[]){ body, curl->output, curl->stderr_fd },
			  &curl->pid, err) < 0) {
		/* Callers take FAULT_MISSING for the reconciler's answer 404. */
		err->kind = FAULT_TRANSIENT;
		return -1;
	}
	curl->ended = pidfd_open(curl->pid, 0);
	return curl->ended < 0 ? error_errno(err, "cannot watch 'curl'") : 0;
}

static int read_from_start(int fd, size_t limit, struct buffer *into)
{
	return lseek(fd, 0, SEEK_SET) < 0 ? -1 : fd_read_all(fd, limit, into);
}

/* Its first line is of the form "curl: (7) Failed to connect to ...". */
static int explain_failure(const struct curl_process *curl, struct error *err)
{
	scoped(buffer) stderr_text = { 0 };

	read_from_start(curl->stderr_fd, STDERR_MAX, &stderr_text);

	const char *end_of_code = strstr(buffer_text(&stderr_text), ") ");
	const char *cause = end_of_code ? end_of_code + strlen(") ") : buffer_text(&stderr_text);

	if (!*cause)
		return error_set(err, FAULT_TRANSIENT, "curl ended without a reply");
	return error_set(err, FAULT_TRANSIENT, "%.*s", (int)strcspn(cause, "\n"), cause);
}

int curl_process_finish(struct curl_process *curl, long *status, struct buffer *body,
			struct error *err)
{
	int ending = -1;

	TEMP_FAILURE_RETRY(waitpid(curl->pid, &ending, 0));
	curl->pid = 0;
	if (ending != 0)
		return explain_failure(curl, err);
	if (read_from_start(curl->output, REPLY_MAX, body) < 0)
		return error_errno(err, "cannot read the reply");
	if (body->size < STATUS_DIGITS)
		return explain_failure(curl, err);
	body->size -= STATUS_DIGITS;
	*status = strtol(body->data + body->size, NULL, 10);
	body->data[body->size] = '\0';
	return 0;
}

void curl_process_release(struct curl_process *curl)
{
	if (curl->pid > 0) {
		kill(curl->pid, SIGKILL);
		TEMP_FAILURE_RETRY(waitpid(curl->pid, NULL, 0));
	}
	fd_close(&curl->ended);
	fd_close(&curl->options);
	fd_close(&curl->output);
	fd_close(&curl->stderr_fd);
}

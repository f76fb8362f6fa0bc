#include "worker/message.h"

#include <string.h>

#include "base/text.h"
#include "worker/programs.h"

/* Progress and errors end up in status lines and commits. */
enum { TEXT_MAX = 64 << 10 };

char *message_encode(json_t *message)
{
	/* Keys keep their order, because results are shown to users. */
	char *line = json_dumps(message, JSON_COMPACT);

	if (!line)
		out_of_memory();
	json_decref(message);
	return line;
}

char *message_encode_request(const struct worker_request *request, const char *title)
{
	return message_encode(json_pack("{ss sO? sb so}", "kind", request->kind, "arguments",
					request->arguments, "held", request->held, "title",
					json_text(title)));
}

char *message_encode_error(const struct error *failure, bool exits)
{
	return message_encode(json_pack("{s{si so so so} sb}", "error", "kind", (int)failure->kind,
					"text", json_text(failure->text), "place",
					json_text(failure->place), "hint", json_text(failure->hint),
					"exits", exits));
}

static char *copy_bounded(const json_t *object, const char *key)
{
	const char *text = json_get_text(object, key);

	return text ? text_slice(text, strnlen(text, TEXT_MAX)) : NULL;
}

static bool read_error(const json_t *json, struct error *failure)
{
	int64_t kind = json_get_number(json, "kind");

	if (!json_get_text(json, "text") || kind < FAULT_TRANSIENT || kind > FAULT_USAGE)
		return false;
	*failure = (struct error){ .kind = (enum fault)kind,
				   .text = copy_bounded(json, "text"),
				   .place = copy_bounded(json, "place"),
				   .hint = copy_bounded(json, "hint") };
	return true;
}

static void set_unanswered(struct response *response, enum worker_ending ending, const char *how)
{
	if (response->complete)
		return;
	response->complete = response->exits = true;
	response->ending = ending;
	response->how = text_copy(how);
	error_set(&response->failure, FAULT_TRANSIENT, "the worker %s", how);
}

bool response_read(struct response *response, const char *line,
		   const struct worker_request *request)
{
	scoped(error) ignored = { 0 };
	owned(json) message = NULL;

	if (response->complete)
		return false;
	json_parse(line, strlen(line), &message, &ignored);

	owned(char) progress = copy_bounded(message, "progress");

	if (progress) {
		if (request->progress)
			request->progress(progress, request->context);
		return true;
	}
	response->result = json_incref(json_object_get(message, "result"));
	if (!response->result &&
	    !read_error(json_object_get(message, "error"), &response->failure)) {
		set_unanswered(response, WORKER_DIED, "gave a malformed reply");
		return false;
	}
	response->complete = true;
	response->ending = WORKER_REPLIED;
	response->exits = json_get_flag(message, "exits");
	return true;
}

void response_set_ended(struct response *response, const struct subprocess_end *end)
{
	set_unanswered(response, end->late ? WORKER_LATE : WORKER_DIED, end->how);
}

void response_set_not_started(struct response *response, const struct error *cause)
{
	owned(char) how = text_format("could not be started: %s", cause->text);

	set_unanswered(response, WORKER_DIED, how);
}

void response_deliver(struct response *response, const struct worker_request *request)
{
	request->done(&(struct worker_reply){ .ending = response->ending,
					      .result = response->result,
					      .failure = response->result ? NULL :
									    &response->failure,
					      .how = response->how },
		      request->context);
}

void response_release(struct response *response)
{
	json_decref(response->result);
	error_release(&response->failure);
	free(response->how);
	*response = (struct response){ 0 };
}

int message_start_process(sd_event *events, enum worker_program program, const json_t *setup,
			  const struct worker_request *shown, struct subprocess_options options,
			  struct subprocess **out, struct error *err)
{
	static const char *const names[] = {
		[WORKER_NODE] = "node",
		[WORKER_READER] = "reader",
		[WORKER_FORGE] = "forge",
	};
	scoped(process) process = { 0 };

	if (program_command(names[program], &process, err) < 0)
		return -1;
	/* Only `ps` reads the arguments. */
	if (shown->kind)
		strings_add(&process.argv, shown->kind);
	if (shown->subject)
		strings_split(&process.argv, shown->subject, " ");
	options.interactive = options.shares_stderr = true;
	options.output_max = shown->reply_max ? shown->reply_max : WORKER_MESSAGE_MAX;
	options.timeout_ms = shown->timeout_ms;
	if (subprocess_start(events, &process, &options, out, err) < 0)
		return -1;

	owned(char) line = message_encode(json_pack("{sO?}", "setup", setup));

	subprocess_send_line(*out, line);
	return 0;
}

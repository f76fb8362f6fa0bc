#include "node/detached/attach.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "net/command_packets.h"
#include "node/inspect/lifeline.h"
#include "supervision/detached/files.h"
#include "supervision/detached/output.h"
#include "worker/serve.h"

enum {
	INPUT_MAX = 64 << 10, /* the most that may wait, and so the first credit */
	/*
	 * No event tells of new output, since the kernel gives root only a few inotify instances.
	 * The pause between two looks grows while nothing happens.
	 */
	PAUSE_MIN_MS = 1,
	PAUSE_MAX_MS = 100,
};

struct attachment {
	int link, lifeline;
	int control, input_pipe;   /* -1 if the command had ended before */
	int output_file, end_file; /* these are removed soon after the stack */
	bool has_terminal;
	enum { FOLLOWING, CALLER_LEFT, ALL_SENT } state;
	uint64_t offset;
	struct buffer held; /* output that waits behind a notice of what was dropped */
	int pause_ms;
	struct buffer input; /* what the pipe has not taken yet */
	size_t credit;	     /* that the caller has not been given yet */
	struct head_tail typed;
	struct packet outgoing;
};

static void attachment_release(struct attachment *attachment)
{
	fd_close(&attachment->link);
	fd_close(&attachment->lifeline);
	fd_close(&attachment->control);
	fd_close(&attachment->input_pipe);
	fd_close(&attachment->output_file);
	fd_close(&attachment->end_file);
	buffer_release(&attachment->input);
	buffer_release(&attachment->held);
	head_tail_release(&attachment->typed);
}

static void set_bytes(struct packet *packet, enum packet_kind kind, const void *bytes, size_t size)
{
	packet->kind = kind;
	packet->size = size;
	memcpy(packet->payload, bytes, size);
}

/* Fills the outgoing packet if there is new output. */
static int read_output(struct attachment *attachment, struct error *err)
{
	/* This comes first, so that the output of a command that has ended is complete. */
	const bool has_ended = detached_has_ended(attachment->control, 0);
	scoped(output_page) page = { 0 };

	if (output_file_read(attachment->output_file, attachment->offset, PACKET_PAYLOAD_MAX,
			     &page) < 0)
		return error_errno(err, "cannot read the command's output");
	if (page.dropped) {
		owned(char) notice = text_format("paddock: %" PRIu64
						 " bytes of output were dropped%s",
						 page.dropped,
						 attachment->has_terminal ? "\r\n" : "\n");

		set_bytes(&attachment->outgoing, PACKET_ERRORS, notice, strlen(notice));
		attachment->held = page.bytes;
		page.bytes = (struct buffer){ 0 };
	} else if (page.bytes.size > 0) {
		set_bytes(&attachment->outgoing, PACKET_OUTPUT, page.bytes.data, page.bytes.size);
	} else if (has_ended) {
		attachment->state = ALL_SENT;
	}
	attachment->offset = page.next;
	return 0;
}

static int prepare_packet(struct attachment *attachment, struct error *err)
{
	struct buffer *held = &attachment->held;

	if (attachment->outgoing.kind)
		return 0;
	if (attachment->credit > 0) {
		packet_set_number(&attachment->outgoing, PACKET_CREDIT,
				  (uint32_t)attachment->credit);
		attachment->credit = 0;
	} else if (held->size > 0) {
		set_bytes(&attachment->outgoing, PACKET_OUTPUT, held->data, held->size);
		buffer_release(held);
	} else {
		return read_output(attachment, err);
	}
	return 0;
}

/* What is typed at a terminal may be a password, so it stays out of the transcript. */
static int accept_input(struct attachment *attachment, const struct packet *packet,
			struct error *err)
{
	if (attachment->input.size + packet->size > INPUT_MAX)
		return error_set(err, FAULT_USAGE,
				 "the caller sent more input than it had credit for");
	buffer_add(&attachment->input, packet->payload, packet->size);
	if (!attachment->has_terminal)
		head_tail_add(&attachment->typed, packet->payload, packet->size);
	return 0;
}

/* The end of a caller's input is not passed on, since a later caller may have more. */
static int accept_packet(struct attachment *attachment, const struct packet *packet,
			 struct error *err)
{
	struct detached_request request = { .kind = packet->kind == PACKET_SIGNAL ?
							    DETACHED_SIGNAL :
							    DETACHED_RESIZE };
	const bool has_number = packet_get_number(packet, &request.number);

	switch (packet->kind) {
	case PACKET_INPUT:
		return accept_input(attachment, packet, err);
	case PACKET_CLOSE:
		if (!has_number)
			break;
		if (request.number == STDOUT_FILENO)
			attachment->state = CALLER_LEFT;
		return 0;
	case PACKET_SIGNAL:
	case PACKET_RESIZE:
		if (!has_number)
			break;
		return detached_ask(attachment->control, &request, err);
	case PACKET_OUTPUT:
	case PACKET_ERRORS:
	case PACKET_CREDIT:
	case PACKET_EXIT:
		break;
	}
	return packet_refuse(packet, err);
}

static int receive_packet(struct attachment *attachment, struct error *err)
{
	struct packet packet;
	enum packet_transfer transfer = packet_receive(attachment->link, &packet);

	if (transfer == PACKET_HUNG_UP)
		attachment->state = CALLER_LEFT;
	return transfer == PACKET_MOVED ? accept_packet(attachment, &packet, err) : 0;
}

static void write_input(struct attachment *attachment)
{
	ssize_t taken = write(attachment->input_pipe, attachment->input.data,
			      attachment->input.size);

	if (taken < 0 && errno != EAGAIN)
		fd_close(&attachment->input_pipe);
	if (taken <= 0)
		return;
	buffer_consume(&attachment->input, (size_t)taken);
	attachment->credit += (size_t)taken;
}

/* Waits until something can be done, and does one step of each such thing. */
static int take_turn(struct attachment *attachment, struct error *err)
{
	enum { LINK, LIFELINE, INPUT };
	const bool sends = attachment->outgoing.kind != 0;
	struct pollfd awaited[] = {
		[LINK] = { attachment->link, sends ? POLLIN | POLLOUT : POLLIN },
		[LIFELINE] = { attachment->lifeline, POLLIN },
		[INPUT] = { attachment->input.size > 0 ? attachment->input_pipe : -1, POLLOUT },
	};
	bool is_idle = poll(awaited, ARRAY_SIZE(awaited), sends ? -1 : attachment->pause_ms) == 0;

	attachment->pause_ms = is_idle ? MIN(2 * attachment->pause_ms, PAUSE_MAX_MS) : PAUSE_MIN_MS;
	if (awaited[LINK].revents & POLLOUT)
		packet_send(attachment->link, &attachment->outgoing);
	if (awaited[INPUT].revents)
		write_input(attachment);
	if (awaited[LIFELINE].revents)
		attachment->state = CALLER_LEFT;
	return awaited[LINK].revents & ~POLLOUT ? receive_packet(attachment, err) : 0;
}

static int follow(struct attachment *attachment, struct error *err)
{
	while (attachment->state == FOLLOWING)
		if (prepare_packet(attachment, err) < 0 ||
		    (attachment->state == FOLLOWING && take_turn(attachment, err) < 0))
			return -1;
	return 0;
}

static int open_files(struct attachment *attachment, const char *directory, struct error *err)
{
	attachment->output_file = detached_open(directory, DETACHED_OUTPUT, O_RDONLY);
	attachment->end_file = detached_open(directory, DETACHED_END, O_RDONLY);
	if (attachment->output_file < 0 || attachment->end_file < 0)
		return error_errno(err, "cannot read the command's output");
	attachment->input_pipe = detached_open(directory, DETACHED_INPUT, O_WRONLY);
	if (attachment->input_pipe < 0 && errno != ENXIO)
		return error_errno(err, "cannot open the command's input");
	return detached_connect(directory, &attachment->control, err);
}

static int open_link(struct attachment *attachment, struct error *err)
{
	int ends[2];

	if (packet_socket_pair(ends) < 0)
		return error_errno(err, "cannot create a socket");

	owned_fd callers = ends[0];

	attachment->link = ends[1];
	if (worker_pass_descriptor(callers, err) < 0 ||
	    worker_pass_descriptor(attachment->link, err) < 0)
		return -1;
	worker_report_progress("attached");
	return 0;
}

static json_t *describe_outcome(const struct attachment *attachment)
{
	scoped(detached_end) end = { 0 };
	json_t *outcome = json_object();

	if (attachment->state == ALL_SENT)
		detached_read_end(attachment->end_file, &end);
	detached_end_show(attachment->state == ALL_SENT ? &end : NULL, outcome);
	return outcome;
}

int detached_attach_handle(const json_t *arguments, json_t **result, struct error *err)
{
	owned(char) directory = detached_directory(json_get_text(arguments, "data_dir"),
						   json_get_text(arguments, "id"));
	scoped(attachment) attachment = { .link = -1,
					  .lifeline = lifeline_fork(err),
					  .control = -1,
					  .input_pipe = -1,
					  .output_file = -1,
					  .end_file = -1,
					  .has_terminal = json_get_flag(arguments, "terminal"),
					  .pause_ms = PAUSE_MIN_MS,
					  .credit = INPUT_MAX };

	signal(SIGPIPE, SIG_IGN);
	if (attachment.lifeline < 0 || open_files(&attachment, directory, err) < 0 ||
	    open_link(&attachment, err) < 0)
		return -1;
	*result = follow(&attachment, err) < 0 ? json_pack("{so}", "error", json_text(err->text)) :
						 describe_outcome(&attachment);
	json_object_set_new(
		*result, "transcript",
		json_pack("{so*}", "stdin",
			  attachment.has_terminal ? NULL : head_tail_to_json(&attachment.typed)));
	return 0;
}

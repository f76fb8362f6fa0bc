#include "node/services/streamed.h"

#include <signal.h>
#include <unistd.h>

#include "node/services/relay.h"

struct streamed {
	const struct streamed_options *options;
	struct relay relay;
	struct task *task; /* NULL once it has ended */
	json_t *outcome;   /* NULL until then */
	bool abandoned;
	size_t credit;		/* that the caller has not been given yet */
	int next_stream;	/* the outputs take turns */
	struct packet outgoing; /* no output is read while this waits */
};

static void streamed_release(struct streamed *run)
{
	task_free(run->task);
	relay_release(&run->relay);
	json_decref(run->outcome);
}

/* Takes the outcome. Whatever is left of the task is killed, so its output comes to an end. */
static void conclude(struct streamed *run, json_t *outcome)
{
	if (run->outcome)
		json_decref(outcome);
	else
		run->outcome = outcome;
	task_free(take(run->task));
}

static void conclude_with_error(struct streamed *run, const struct error *err)
{
	conclude(run, json_pack("{so}", "error", json_text(err->text)));
}

static void abandon(struct streamed *run)
{
	run->abandoned = true;
	conclude(run, json_pack("{sb}", "abandoned", true));
}

static void check_task(struct streamed *run)
{
	struct task_end end = { 0 };
	scoped(error) err = { 0 };

	if (task_poll(run->task, &end, &err) < 0)
		conclude_with_error(run, &err);
	else if (end.ended)
		conclude(run, task_end_to_json(&end));
}

static void receive_packet(struct streamed *run)
{
	scoped(error) err = { 0 };
	struct packet packet;

	switch (packet_receive(run->options->link, &packet)) {
	case PACKET_MOVED:
		if (relay_accept(&run->relay, run->task, &packet, &err) == 0)
			break;
		error_wrap(&err, "the command was ended");
		conclude_with_error(run, &err);
		break;
	case PACKET_HUNG_UP:
		abandon(run);
		break;
	case PACKET_WOULD_BLOCK:
		break;
	}
}

/* Returns whether there is a packet to send. */
static bool prepare_packet(struct streamed *run)
{
	if (!run->outgoing.kind && run->credit > 0) {
		packet_set_number(&run->outgoing, PACKET_CREDIT, (uint32_t)run->credit);
		run->credit = 0;
	}
	for (int tries = 0; tries < 2 && !run->outgoing.kind; tries++) {
		relay_read_output(&run->relay, run->next_stream, &run->outgoing);
		run->next_stream = run->next_stream == STDOUT_FILENO ? STDERR_FILENO :
								       STDOUT_FILENO;
	}
	return run->outgoing.kind != 0;
}

/* Waits until something can be done, and does one step of each such thing. */
static void take_turn(struct streamed *run)
{
	enum { LINK, STOP, INPUT };
	const bool sends = run->outgoing.kind != 0;
	struct pollfd awaited[] = {
		[LINK] = { run->options->link, sends ? POLLIN | POLLOUT : POLLIN },
		[STOP] = { run->options->stop_fd, POLLIN },
		[INPUT] = relay_awaited_input(&run->relay),
		{ sends ? -1 : run->relay.outer[STDOUT_FILENO], POLLIN },
		{ sends ? -1 : run->relay.outer[STDERR_FILENO], POLLIN },
		{ run->task ? task_descriptor(run->task) : -1, POLLIN },
	};

	poll(awaited, ARRAY_SIZE(awaited), run->task ? task_wait_ms(run->task) : -1);
	if (awaited[LINK].revents & POLLOUT)
		packet_send(run->options->link, &run->outgoing);
	if (awaited[LINK].revents & ~POLLOUT)
		receive_packet(run);
	if (awaited[INPUT].revents)
		run->credit += relay_write_input(&run->relay);
	if (awaited[STOP].revents)
		abandon(run);
	if (run->task)
		check_task(run);
}

int streamed_run(const struct host *host, const struct task_request *request,
		 const struct streamed_options *options, json_t **outcome, struct error *err)
{
	scoped(streamed) run = { options, RELAY_CLOSED, .credit = RELAY_INPUT_MAX,
				 .next_stream = STDOUT_FILENO };

	signal(SIGPIPE, SIG_IGN);
	if (relay_start(&run.relay, host, request, &options->terminal, &run.task, err) < 0 ||
	    (options->started && options->started(options->context, err) < 0))
		return -1;
	/* This does not wait for the end of an output: a service could be holding that open. */
	while (!run.abandoned && (prepare_packet(&run) || run.task))
		take_turn(&run);

	json_t *transcript = relay_transcript(&run.relay);

	if (json_get_text(run.outcome, "cause"))
		json_object_set(transcript, "cause", json_object_get(run.outcome, "cause"));
	json_object_set_new(run.outcome, "transcript", transcript);
	*outcome = take(run.outcome);
	return 0;
}

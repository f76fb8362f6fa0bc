/* The reconciler's end of the channel, against a stand-in for a paddock-api that misbehaves. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "routes/dispatcher.h"
#include "support/playground.h"

enum { PATIENCE_MS = 60 * 1000 };

struct ends {
	sd_event *events;
	struct channel *reconciler, *api;
	int api_socket;
	bool reconciler_is_readable;
};

static void on_reconciler_readable(void *context)
{
	((struct ends *)context)->reconciler_is_readable = true;
}

static void on_api_readable(void *context UNUSED)
{
}

static int open_ends(void **state)
{
	struct ends *ends = *state = xalloc(sizeof(*ends));
	const struct channel_options wary = { false, on_reconciler_readable, ends };
	const struct channel_options trusting = { true, on_api_readable };
	scoped(error) err = { 0 };
	int pair[2];

	assert_works(sd_event_new(&ends->events));
	assert_works(socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
	assert_works(channel_new(ends->events, pair[0], &wary, &ends->reconciler, &err));
	assert_works(channel_new(ends->events, pair[1], &trusting, &ends->api, &err));
	ends->api_socket = pair[1];
	return 0;
}

static int close_ends(void **state)
{
	struct ends *ends = *state;

	channel_free(ends->reconciler);
	channel_free(ends->api);
	sd_event_unref(ends->events);
	free(ends);
	return 0;
}

static int await(struct channel *channel, struct api_message *message, struct error *err)
{
	api_message_release(message);
	return channel_await(channel, clock_monotonic_ms() + PATIENCE_MS, message, err);
}

/* Sends the head of a call that needs an administrator, and that says it is root's. */
static int ask_for_keys(struct dispatcher *dispatcher, int connection, struct error *err)
{
	scoped(api_message) head = { MESSAGE_HEAD, 1,
				     json_pack("{si ss ss si sb}", "connection", connection,
					       "method", "GET", "path", "/v1/keys", "uid", 0,
					       "root", true) };

	return dispatcher_receive(dispatcher, &head, err);
}

static void only_roots_entrance_makes_a_caller_root(void **state)
{
	static const enum entrance entrances[] = { ENTRANCE_ROOT, ENTRANCE_SOCKET, ENTRANCE_TCP };
	const struct ends *ends = *state;
	const struct route_parts parts = { 0 };
	scoped(api_message) message = { 0 };
	scoped(error) err = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(entrances); i++) {
		struct dispatcher *dispatcher = dispatcher_new(&parts, entrances[i],
							       ends->reconciler);
		bool is_root = entrances[i] == ENTRANCE_ROOT;

		dispatcher_add_connection(dispatcher, open("/dev/null", O_RDONLY),
					  &(struct ucred){ .uid = is_root ? 0 : STRANGER });
		assert_works(await(ends->api, &message, &err));
		assert_true(message.fd > 0);
		assert_works(ask_for_keys(dispatcher, (int)message.id, &err));
		assert_works(await(ends->api, &message, &err));
		assert_int_equal(message.kind, is_root ? MESSAGE_ADMIT : MESSAGE_ANSWER);
		assert_int_equal(json_get_number(message.fields, "status"), is_root ? 0 : 401);
		dispatcher_free(dispatcher);
	}
}

static void messages_out_of_place_are_refused(void **state)
{
	const struct ends *ends = *state;
	const struct route_parts parts = { 0 };
	struct dispatcher *dispatcher = dispatcher_new(&parts, ENTRANCE_ROOT, ends->reconciler);
	scoped(error) err = { 0 };

	assert_int_equal(ask_for_keys(dispatcher, 1, &err), -1);
	assert_string_equal(err.text, "a call on a connection that it was not given");
	for (enum api_message_kind kind = MESSAGE_SETUP; kind <= MESSAGE_END; kind++)
		assert_int_equal(
			dispatcher_receive(dispatcher, &(struct api_message){ kind, 1 }, &err), -1);

	dispatcher_add_connection(dispatcher, open("/dev/null", O_RDONLY), &(struct ucred){ 0 });
	assert_works(ask_for_keys(dispatcher, 1, &err));
	assert_int_equal(ask_for_keys(dispatcher, 1, &err), -1);
	assert_works(dispatcher_receive(dispatcher, &(struct api_message){ MESSAGE_END, 1 }, &err));
	assert_works(
		dispatcher_receive(dispatcher, &(struct api_message){ MESSAGE_CLOSED, 1 }, &err));
	assert_int_equal(ask_for_keys(dispatcher, 1, &err), -1);
	dispatcher_free(dispatcher);
}

static void a_message_that_is_too_large_is_refused_by_its_header(void **state)
{
	const struct ends *ends = *state;
	const uint64_t header[] = { MESSAGE_BODY, 1, 0, 2 * (uint64_t)BODY_MAX };
	scoped(api_message) message = { 0 };
	scoped(error) err = { 0 };

	assert_works(fd_write_all(ends->api_socket, header, sizeof(header)));
	assert_int_equal(channel_receive(ends->reconciler, &message, &err), -1);
	assert_string_equal(err.text, "a message that is too large");
}

static void descriptors_are_dropped_and_values_are_bounded(void **state)
{
	const struct ends *ends = *state;
	scoped(api_message) message = { 0 };
	scoped(error) err = { 0 };
	json_t *many = json_array();

	channel_send(ends->api, (struct api_message){ MESSAGE_PONG, .fd = open("/", O_RDONLY) });
	assert_works(await(ends->reconciler, &message, &err));
	assert_int_equal(message.fd, 0);

	for (int i = 0; i < JSON_VALUES_MAX; i++)
		json_array_append_new(many, json_object());
	channel_send(ends->api, (struct api_message){ MESSAGE_HEAD, 1, many });
	assert_int_equal(await(ends->reconciler, &message, &err), -1);
	assert_string_equal(err.text, "more than 20000 JSON values");
}

static void nothing_is_read_from_a_process_that_does_not_read_its_answers(void **state)
{
	enum { LARGE = 8 << 20 };
	struct ends *ends = *state;
	owned(char) large = memset(xalloc(LARGE), 'x', LARGE);
	scoped(api_message) message = { 0 };
	scoped(error) err = { 0 };
	int received = 0;

	channel_send(ends->reconciler,
		     (struct api_message){ MESSAGE_ANSWER, 7, .payload = { large, LARGE } });
	channel_send(ends->api, (struct api_message){ MESSAGE_PONG });
	for (int turn = 0; turn < 4; turn++)
		sd_event_run(ends->events, 0);
	assert_false(ends->reconciler_is_readable);

	while ((received = channel_receive(ends->api, &message, &err)) == 0)
		sd_event_run(ends->events, 0);
	assert_int_equal(received, 1);
	assert_int_equal(message.payload.size, LARGE);
	assert_int_equal(memcmp(message.payload.data, large, LARGE), 0);
	sd_event_run(ends->events, 0);
	assert_true(ends->reconciler_is_readable);
}

#define ends_test(test) cmocka_unit_test_setup_teardown(test, open_ends, close_ends)

int main(void)
{
	const struct CMUnitTest tests[] = {
		ends_test(only_roots_entrance_makes_a_caller_root),
		ends_test(messages_out_of_place_are_refused),
		ends_test(a_message_that_is_too_large_is_refused_by_its_header),
		ends_test(descriptors_are_dropped_and_values_are_bounded),
		ends_test(nothing_is_read_from_a_process_that_does_not_read_its_answers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

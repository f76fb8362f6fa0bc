#include "routes/dispatcher.h"

#include <unistd.h>

#include "routes/open_calls.h"

struct dispatcher {
	struct open_calls calls;
	struct {
		struct peer {
			uint64_t connection;
			struct ucred credentials;
		} * items;
		size_t count;
	} peers;
	uint64_t last_connection;
};

static struct peer *find_peer(const struct dispatcher *dispatcher, uint64_t connection)
{
	list_each (peer, &dispatcher->peers)
		if (peer->connection == connection)
			return peer;
	return NULL;
}

static int receive_head(struct dispatcher *dispatcher, const struct api_message *message,
			struct error *err)
{
	const json_t *head = message->fields;
	const struct peer *peer = find_peer(dispatcher,
					    (uint64_t)json_get_number(head, "connection"));

	if (!peer && dispatcher->calls.entrance != ENTRANCE_TCP)
		return error_set(err, FAULT_INPUT, "a call on a connection that it was not given");
	if (!json_get_text(head, "method") || !json_get_text(head, "path") ||
	    open_calls_find(&dispatcher->calls, message->id))
		return error_set(err, FAULT_INPUT, "a malformed call");
	if (dispatcher->calls.count >= CONNECTIONS_MAX)
		return error_set(err, FAULT_INPUT, "more calls than it can have connections");
	open_calls_add(&dispatcher->calls, message, peer ? &peer->credentials : NULL);
	return 0;
}

static void forget_peer(struct dispatcher *dispatcher, uint64_t connection)
{
	struct peer *peer = find_peer(dispatcher, connection);

	if (peer)
		*peer = dispatcher->peers.items[--dispatcher->peers.count];
}

int dispatcher_receive(struct dispatcher *dispatcher, struct api_message *message,
		       struct error *err)
{
	struct open_call *call = open_calls_find(&dispatcher->calls, message->id);

	switch (message->kind) {
	case MESSAGE_HEAD:
		return receive_head(dispatcher, message, err);
	case MESSAGE_BODY:
		if (!call)
			break;
		open_call_receive_body(call, message);
		return 0;
	case MESSAGE_HANGUP:
		if (!call)
			break;
		open_call_hang_up(call);
		return 0;
	case MESSAGE_END:
		if (!call)
			break;
		open_call_end(call);
		return 0;
	case MESSAGE_CLOSED:
		forget_peer(dispatcher, message->id);
		return 0;
	case MESSAGE_PONG:
		return 0;
	case MESSAGE_SETUP:
	case MESSAGE_CONNECTION:
	case MESSAGE_ADMIT:
	case MESSAGE_ANSWER:
	case MESSAGE_STREAM:
	case MESSAGE_PING:
		break;
	}
	return error_set(err, FAULT_INPUT, "a message that is out of place");
}

void dispatcher_add_connection(struct dispatcher *dispatcher, int fd, const struct ucred *peer)
{
	if (dispatcher->peers.count >= CONNECTIONS_MAX) {
		close(fd);
		return;
	}

	uint64_t connection = ++dispatcher->last_connection;

	*list_add(&dispatcher->peers) = (struct peer){ connection, *peer };
	channel_send(dispatcher->calls.channel,
		     (struct api_message){ MESSAGE_CONNECTION, connection,
					   json_pack("{sI}", "uid", (json_int_t)peer->uid),
					   .fd = fd });
}

struct dispatcher *dispatcher_new(const struct route_parts *parts, enum entrance entrance,
				  struct channel *channel)
{
	struct dispatcher *dispatcher = xalloc(sizeof(*dispatcher));

	*dispatcher = (struct dispatcher){ .calls = { parts, entrance, channel } };
	return dispatcher;
}

void dispatcher_free(struct dispatcher *dispatcher)
{
	if (!dispatcher)
		return;
	open_calls_release(&dispatcher->calls);
	free(dispatcher->peers.items);
	free(dispatcher);
}

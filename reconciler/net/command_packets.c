#include "net/command_packets.h"

#include <errno.h>
#include <netinet/in.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>

#include "base/memory.h"

/* The kernel doubles this, and takes another packet for as long as less than that waits. */
enum { SEND_BUFFER = 2 * PACKET_PAYLOAD_MAX };

static void set_send_buffer(int socket, int size)
{
	setsockopt(socket, SOL_SOCKET, SO_SNDBUF, &size, sizeof(size));
}

int packet_socket_pair(int ends[2])
{
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return -1;
	set_send_buffer(ends[0], SEND_BUFFER);
	set_send_buffer(ends[1], SEND_BUFFER);
	return 0;
}

enum packet_transfer packet_send(int socket, struct packet *packet)
{
	unsigned char kind = (unsigned char)packet->kind;
	struct iovec parts[] = { { &kind, 1 }, { packet->payload, packet->size } };
	const struct msghdr message = { .msg_iov = parts, .msg_iovlen = ARRAY_SIZE(parts) };
	ssize_t sent = sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL);

	if (sent < 0 && errno == EAGAIN)
		return PACKET_WOULD_BLOCK;
	packet->kind = 0;
	return sent < 0 ? PACKET_HUNG_UP : PACKET_MOVED;
}

enum packet_transfer packet_receive(int socket, struct packet *packet)
{
	unsigned char kind = 0;
	struct iovec parts[] = { { &kind, 1 }, { packet->payload, sizeof(packet->payload) } };
	struct msghdr message = { .msg_iov = parts, .msg_iovlen = ARRAY_SIZE(parts) };
	ssize_t got = recvmsg(socket, &message, MSG_DONTWAIT);

	/* An end that is closed with packets unread causes this once. What it sent comes after. */
	if (got < 0 && errno == ECONNRESET)
		got = recvmsg(socket, &message, MSG_DONTWAIT);
	if (got <= 0)
		return got < 0 && errno == EAGAIN ? PACKET_WOULD_BLOCK : PACKET_HUNG_UP;
	packet->kind = kind;
	packet->size = (size_t)got - 1;
	return PACKET_MOVED;
}

void packet_send_exit(int socket, const char *json)
{
	struct packet last = { PACKET_EXIT, strnlen(json, PACKET_PAYLOAD_MAX) };

	memcpy(last.payload, json, last.size);
	set_send_buffer(socket, 2 * SEND_BUFFER);
	packet_send(socket, &last);
}

void packet_set_number(struct packet *packet, enum packet_kind kind, uint32_t number)
{
	const uint32_t bytes = htonl(number);

	packet->kind = kind;
	packet->size = sizeof(bytes);
	memcpy(packet->payload, &bytes, sizeof(bytes));
}

bool packet_get_number(const struct packet *packet, uint32_t *number)
{
	uint32_t bytes = 0;

	if (packet->size != sizeof(bytes))
		return false;
	memcpy(&bytes, packet->payload, sizeof(bytes));
	*number = ntohl(bytes);
	return true;
}

bool packet_may_carry_signal(uint32_t number)
{
	return number == SIGHUP || number == SIGINT || number == SIGQUIT || number == SIGKILL ||
	       number == SIGUSR1 || number == SIGUSR2 || number == SIGTERM;
}

int packet_refuse(const struct packet *packet, struct error *err)
{
	return error_set(err, FAULT_USAGE, "the caller sent a frame of kind %d that is not valid",
			 (int)packet->kind);
}

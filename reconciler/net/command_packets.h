/*
 * What a running command and its caller say to each other.
 *
 * They are joined by a SOCK_SEQPACKET socket, so each gets whole packets of a bounded size. A
 * packet is one byte for its kind, and a payload. Over the API it travels as one frame of that
 * kind (api/stream.h).
 *
 * The caller sends only as much input as it has been given credit for, as in SSH. So the command's
 * side always has room for the next packet, and a signal never waits behind input. Output needs no
 * credit: a caller that does not read it makes the command wait.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* These numbers are part of the API. A "number" is a payload of four bytes, big-endian. */
enum packet_kind {
	/* From the caller. */
	PACKET_INPUT = 3,  /* bytes */
	PACKET_CLOSE = 4,  /* a number: 0 ends the input; 1 or 2 says that output has no reader */
	PACKET_SIGNAL = 5, /* a number */
	PACKET_RESIZE = 6, /* a number: the rows in its upper half, and the columns in its lower */

	/* To the caller. */
	PACKET_OUTPUT = 7, /* bytes */
	PACKET_ERRORS = 8, /* bytes */
	PACKET_CREDIT = 9, /* a number: so many more bytes of input may be sent */
	/* The last. JSON: {exit_status, timed_out, cause, left_running}, or else {error, hint}. */
	PACKET_EXIT = 10,
};

enum { PACKET_PAYLOAD_MAX = 32 << 10 };

struct packet {
	enum packet_kind kind; /* 0 while there is none; a received one may have any value */
	size_t size;
	char payload[PACKET_PAYLOAD_MAX];
};

enum packet_transfer {
	PACKET_MOVED,
	PACKET_WOULD_BLOCK,
	PACKET_HUNG_UP, /* the other end is closed */
};

/* Makes both ends. Each holds only a few packets of output. Returns -1 with errno set. */
int packet_socket_pair(int ends[2]);

/* Neither of these waits. Unless the send would block, it leaves the packet's kind 0. */
enum packet_transfer packet_send(int socket, struct packet *packet);
enum packet_transfer packet_receive(int socket, struct packet *packet);
/* Sends PACKET_EXIT, also if the socket is full. It must be an end from packet_socket_pair(). */
void packet_send_exit(int socket, const char *json);

void packet_set_number(struct packet *packet, enum packet_kind kind, uint32_t number);
/* False unless the payload is a number. */
bool packet_get_number(const struct packet *packet, uint32_t *number);
/* The launcher gets a signal first, and some others, such as SIGSTOP, would act on it alone. */
bool packet_may_carry_signal(uint32_t number);
/* The error for a packet that a caller may not send, or whose payload is wrong. */
int packet_refuse(const struct packet *packet, struct error *err);

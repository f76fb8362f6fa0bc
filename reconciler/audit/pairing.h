/*
 * Checks that the starts and ends of a trail's operations pair up, from its first commit on.
 * Operations are numbered from 1 without a gap, and each is either a start with one end, or a
 * single commit. Nothing here does I/O.
 */
#pragma once

#include "audit/message.h"

/* The operations seen so far. A zeroed one stands for a trail with no commit. */
struct pairing {
	uint64_t last;
	struct {
		struct open_operation {
			uint64_t number;
			char *action;
			char *stack; /* or NULL */
		} * items;
		size_t count;
	} open; /* oldest first */
};

/* Takes the next commit's operation and trailers. One that cannot come next is FAULT_INPUT. */
int pairing_add(struct pairing *pairing, uint64_t number, const struct pairs *trailers,
		struct error *err);
void pairing_release(struct pairing *pairing);

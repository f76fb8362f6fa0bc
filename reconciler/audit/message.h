/* Writes and parses the message of an audit commit: a subject, a line of summary, and trailers. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/map.h"

#define TRAILER_ACTION "Paddock-Action"
#define TRAILER_STACK "Paddock-Stack"
#define TRAILER_RESULT "Paddock-Result"
#define TRAILER_OPERATION "Paddock-Operation"
#define TRAILER_SOURCE "Paddock-Source"
#define TRAILER_ACTOR "Paddock-Actor"

/* What one audit commit says. Each field becomes one line, whatever text it holds. */
struct trail_entry {
	const char *action;
	const char *stack; /* or NULL */
	const char *result;
	const char *summary; /* the body, or NULL */
	uint64_t operation;  /* or 0 */
	const char *source;  /* a commit, or NULL */
	const char *actor;
	const struct pairs *trailers; /* further ones, such as Paddock-Exit-Status; or NULL */
};

/*
 * Returns the message, for the caller to free. No text in the entry can add a line or be mistaken
 * for a trailer.
 */
char *message_format(const struct trail_entry *entry);

struct message {
	char *subject;
	char *summary; /* or NULL */
	struct pairs trailers;
};

void message_parse(const char *text, struct message *message);
/* The same, but refuses any text that message_format() does not write for an operation. */
int message_parse_strictly(const char *text, struct message *message, uint64_t *operation,
			   struct error *err);
void message_release(struct message *message);

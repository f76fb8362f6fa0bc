/*
 * Bounds the size of transcripts. A temporary stack's never drops an entry, or its user could push
 * a command out of it. It stops keeping output first, and then no further command may run.
 */
#pragma once

#include "transcript/transcript.h"

/* What a transcript still takes, as it grows. */
enum room {
	ROOM_FOR_OUTPUT,
	ROOM_FOR_COMMANDS, /* from half of the limit on */
	ROOM_FOR_ENDINGS,  /* from the limit on: `kill`, `propose` and Paddock's own actions */
	ROOM_FOR_NOTHING,  /* from an eighth beyond it on: the ends of commands and of the stack */
};

/* `all` has every transcript as a value, since those of one key are bounded together too. */
enum room room_find(const struct map *all, const struct transcript *transcript);
/* Fails, and says what to do, if the transcript is fuller than `needed`. */
int room_require(const struct map *all, const struct transcript *transcript, enum room needed,
		 struct error *err);

#include "transcript/room.h"

#include "base/failpoint.h"
#include "base/text.h"

enum {
	LIMIT_BYTES = 64 << 20,
	LIMITS_PER_KEY = 32, /* all of one key's transcripts may be this many times as large */
};

static uint64_t size_of_keys_transcripts(const struct map *all, const char *api_key)
{
	uint64_t size = 0;

	list_each (entry, all) {
		const struct transcript *transcript = entry->value;

		if (api_key && text_equal(transcript->api_key, api_key))
			size += transcript_last_part(transcript)->size;
	}
	return size;
}

static enum room room_at(uint64_t size)
{
	uint64_t limit = (uint64_t)failpoint_number("transcript.limit", LIMIT_BYTES);

	if (size < limit)
		return size < limit / 2 ? ROOM_FOR_OUTPUT : ROOM_FOR_COMMANDS;
	return size < limit + limit / 8 ? ROOM_FOR_ENDINGS : ROOM_FOR_NOTHING;
}

enum room room_find(const struct map *all, const struct transcript *transcript)
{
	uint64_t share = size_of_keys_transcripts(all, transcript->api_key) / LIMITS_PER_KEY;

	return room_at(MAX(transcript_last_part(transcript)->size, share));
}

int room_require(const struct map *all, const struct transcript *transcript, enum room needed,
		 struct error *err)
{
	if (room_find(all, transcript) <= needed)
		return 0;
	if (room_at(transcript_last_part(transcript)->size) <= needed) {
		error_set(err, FAULT_INPUT,
			  "the transcripts of the key that has stack '%s' are full",
			  transcript->stack);
		return error_hint(err, "those of its ended stacks are deleted after 'keep_logs'");
	}
	error_set(err, FAULT_INPUT, "the transcript of stack '%s' is full", transcript->stack);
	return error_hint(err, "'paddock fork %s' goes on in a new stack", transcript->stack);
}

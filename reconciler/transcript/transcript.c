#include "transcript/transcript.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"
#include "model/codec.h"

/* The version also covers the lines of the parts. */
enum { VERSION = 1 };
enum { COPIES_KEPT = 16, ENDED_DIRECTORIES = 100 };

static const struct codec_field part_fields[] = {
	{ "first", &codec_int64, offsetof(struct transcript_part, first), CODEC_REQUIRED },
	{ "before", &codec_hex, offsetof(struct transcript_part, before), CODEC_REQUIRED },
	{ "began", &codec_moment, offsetof(struct transcript_part, began) },
	{ 0 },
};

static const struct codec codec_part = { CODEC_STRUCT(transcript_part, part_fields) };
static const struct codec codec_parts = { CODEC_LIST(&codec_part) };

static const struct codec_field fields[] = {
	{ "id", &codec_int64, offsetof(struct transcript, id), CODEC_REQUIRED },
	{ "stack", &codec_text, offsetof(struct transcript, stack), CODEC_REQUIRED },
	{ "incarnation", &codec_hex, offsetof(struct transcript, incarnation), CODEC_REQUIRED },
	{ "api_key", &codec_text, offsetof(struct transcript, api_key) },
	{ "requested", &codec_bool, offsetof(struct transcript, requested) },
	{ "preview", &codec_bool, offsetof(struct transcript, of_preview), CODEC_OMIT_EMPTY },
	{ "began", &codec_moment, offsetof(struct transcript, began) },
	{ "ended", &codec_moment, offsetof(struct transcript, ended) },
	{ "count", &codec_int64, offsetof(struct transcript, count) },
	{ "lost", &codec_int64, offsetof(struct transcript, lost) },
	{ "digest", &codec_hex, offsetof(struct transcript, digest), CODEC_REQUIRED },
	{ "parts", &codec_parts, offsetof(struct transcript, parts), CODEC_REQUIRED },
	{ "copies", &codec_strings, offsetof(struct transcript, copies), CODEC_OMIT_EMPTY },
	{ 0 },
};

static const struct codec codec_transcript = { CODEC_STRUCT(transcript, fields),
					       .version = VERSION };

void transcript_free(struct transcript *transcript)
{
	if (transcript)
		codec_release(&codec_transcript, transcript);
	free(transcript);
}

void transcript_add_part(struct transcript *transcript, int64_t now)
{
	*list_add(&transcript->parts) = (struct transcript_part){ transcript->count + 1,
								  text_copy(transcript->digest),
								  now };
}

void transcript_drop_all_parts(struct transcript *transcript, int64_t now)
{
	transcript_add_part(transcript, now);
	while (transcript->parts.count > 1)
		transcript_drop_oldest_part(transcript);
}

void transcript_drop_oldest_part(struct transcript *transcript)
{
	struct transcript_part *parts = transcript->parts.items;

	codec_release(&codec_part, parts);
	memmove(parts, parts + 1, --transcript->parts.count * sizeof(*parts));
}

struct transcript_part *transcript_last_part(const struct transcript *transcript)
{
	return &transcript->parts.items[transcript->parts.count - 1];
}

void transcript_note_copy(struct transcript *transcript, const char *copy)
{
	strings_add_once(&transcript->copies, copy);
	if (transcript->copies.count <= COPIES_KEPT)
		return;

	owned(char) oldest = text_copy(transcript->copies.items[0]);

	strings_remove(&transcript->copies, oldest);
}

/*
 * A commit writes all of each directory that it changes. So the ended ones, of which there may be
 * any number, are apart from the others and spread over many directories.
 */
char *transcript_tree_path(const struct transcript *transcript)
{
	if (!transcript->ended)
		return text_format(TRANSCRIPT_DIRECTORY "/%" PRIu64 ".json", transcript->id);
	return text_format(TRANSCRIPT_DIRECTORY "/ended/%02" PRIu64 "/%" PRIu64 ".json",
			   transcript->id % ENDED_DIRECTORIES, transcript->id);
}

char *transcript_part_path(const char *data_dir, const struct transcript *transcript,
			   const struct transcript_part *part)
{
	return text_format("%s/" TRANSCRIPT_DIRECTORY "/%" PRIu64 ".%" PRIu64 ".jsonl", data_dir,
			   transcript->id, part->first);
}

char *transcript_side_path(const char *data_dir, const char *incarnation, const char *kind)
{
	return text_format("%s/" TRANSCRIPT_DIRECTORY "/%s.%s", data_dir, incarnation, kind);
}

uint64_t transcript_measure_part(const char *data_dir, const struct transcript *transcript,
				 const struct transcript_part *part)
{
	owned(char) path = transcript_part_path(data_dir, transcript, part);
	struct stat status;

	return stat(path, &status) == 0 ? (uint64_t)status.st_size : 0;
}

json_t *transcript_to_json(const struct transcript *transcript)
{
	return codec_write(&codec_transcript, transcript);
}

int transcript_from_json(const json_t *json, struct transcript **out, struct error *err)
{
	owned(transcript) transcript = xalloc(sizeof(*transcript));

	if (codec_read(&codec_transcript, json, transcript, err) < 0)
		return -1;
	if (transcript->parts.count == 0)
		return error_set(err, FAULT_INPUT, "the transcript has no part");
	*out = take(transcript);
	return 0;
}

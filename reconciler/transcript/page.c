#include "transcript/page.h"

#include <inttypes.h>

#include "base/text.h"
#include "transcript/lines.h"

DEFINE_OWNED_AS(stream, FILE, fclose)

enum { PAGE_BYTES = 1 << 20 }; /* a page ends with the entry that reaches this */

struct reading {
	uint64_t after, limit;
	json_t *entries;
	size_t page_bytes;
	uint64_t last_shown;
	bool has_more;

	uint64_t index; /* of the line that is read next */
	char *digest;	/* of the lines before it */
	char *problem;	/* the first difference from the trail, or NULL */
};

static void reading_release(struct reading *reading)
{
	json_decref(reading->entries);
	free(reading->digest);
	free(reading->problem);
}

PRINTF_LIKE(2) static void note_problem(struct reading *reading, const char *format, ...)
{
	if (!reading->problem)
		reading->problem = TEXT_FROM_ARGUMENTS(format);
}

/* NULL if it is not an object. */
static json_t *parse_entry(const struct line *line)
{
	scoped(error) ignored = { 0 };
	owned(json) entry = NULL;

	json_parse(line->entry, line->entry_size, &entry, &ignored);
	return json_is_object(entry) ? take(entry) : NULL;
}

static void check_line(struct reading *reading, const struct line *line)
{
	if (reading->problem)
		return;
	text_move(&reading->digest, line_digest(line, reading->digest));
	if (line_has_digest(line, reading->digest))
		return;

	owned(json) entry = parse_entry(line);
	uint64_t claimed = (uint64_t)json_get_number(entry, "index");

	if (claimed > reading->index)
		note_problem(reading, "entry %" PRIu64 " was removed or moved", reading->index);
	else if (claimed > 0 && claimed < reading->index)
		note_problem(reading, "an entry was added after entry %" PRIu64,
			     reading->index - 1);
	else
		note_problem(reading, "entry %" PRIu64 " was changed", reading->index);
}

static void add_to_page(struct reading *reading, const struct line *line)
{
	if (reading->index <= reading->after)
		return;
	if (json_array_size(reading->entries) == reading->limit ||
	    reading->page_bytes >= PAGE_BYTES) {
		reading->has_more = true;
		return;
	}

	json_t *entry = parse_entry(line);

	if (entry)
		json_array_append_new(reading->entries, entry);
	reading->page_bytes += line->entry_size;
	reading->last_shown = reading->index;
}

static int read_lines(struct reading *reading, const char *path, int64_t size, struct error *err)
{
	owned(stream) file = fopen(path, "re");
	owned(char) text = NULL;
	size_t capacity = 0;
	ssize_t got = 0;

	if (!file)
		return error_errno(err, "cannot read '%s'", path);
	for (; size > 0 && (got = getline(&text, &capacity, file)) > 0; size -= got) {
		struct line line;

		if (line_split(text, (size_t)MIN(got, size), &line)) {
			check_line(reading, &line);
			add_to_page(reading, &line);
		} else {
			note_problem(reading,
				     "the line of entry %" PRIu64 " is cut off or malformed",
				     reading->index);
		}
		reading->index++;
	}
	return ferror(file) ? error_errno(err, "cannot read '%s'", path) : 0;
}

/* `last` and `digest` are what the trail says of the end of a part. */
static void check_end(struct reading *reading, uint64_t last, const char *digest)
{
	if (reading->index <= last)
		note_problem(reading, "entries %" PRIu64 " to %" PRIu64 " are missing",
			     reading->index, last);
	else if (reading->index > last + 1)
		note_problem(reading, "an entry was added after entry %" PRIu64, last);
	else if (!text_equal(reading->digest, digest))
		note_problem(reading, "the entries up to %" PRIu64 " have another digest", last);
}

static int read_parts(struct reading *reading, const struct transcript *transcript,
		      const json_t *arguments, struct error *err)
{
	const json_t *sizes = json_object_get(arguments, "sizes");

	for (size_t i = 0; i < transcript->parts.count; i++) {
		const struct transcript_part *part = &transcript->parts.items[i];
		owned(char) path = transcript_part_path(json_get_text(arguments, "data_dir"),
							transcript, part);
		int64_t size = json_integer_value(json_array_get(sizes, i));

		reading->index = part->first;
		text_set(&reading->digest, part->before);
		if (size > 0 && read_lines(reading, path, size, err) < 0)
			return -1;
		if (part == transcript_last_part(transcript))
			check_end(reading, transcript->count, transcript->digest);
		else
			check_end(reading, part[1].first - 1, part[1].before);
	}
	return 0;
}

int transcript_page_handle(const json_t *arguments, json_t **result, struct error *err)
{
	scoped(reading) reading = { (uint64_t)json_get_number(arguments, "after"),
				    (uint64_t)json_get_number(arguments, "limit"), json_array() };
	owned(transcript) transcript = NULL;

	if (transcript_from_json(json_object_get(arguments, "transcript"), &transcript, err) < 0 ||
	    read_parts(&reading, transcript, arguments, err) < 0)
		return -1;
	*result = json_pack("{sO so sb so}", "entries", reading.entries, "next",
			    reading.has_more ? json_integer((json_int_t)reading.last_shown) :
					       json_null(),
			    "intact", !reading.problem, "problem", json_text(reading.problem));
	json_object_update(*result, json_object_get(arguments, "answer"));
	return 0;
}

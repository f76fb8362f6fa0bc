#include "node/detached/reading.h"

#include <fcntl.h>
#include <inttypes.h>

#include "base/clock.h"
#include "base/json_bytes.h"
#include "base/text.h"
#include "supervision/detached/files.h"
#include "supervision/detached/output.h"

enum { PAUSE_MS = 25 };

/* A page that began or ended within a character of UTF-8 would have to be sent as base64. */
static void cut_at_characters(struct output_page *page, bool is_last)
{
	struct buffer *bytes = &page->bytes;
	size_t skipped = 0;

	while (page->dropped && skipped < MIN(bytes->size, (size_t)TEXT_CHARACTER_MAX - 1) &&
	       text_continues_character(bytes->data[skipped]))
		skipped++;
	buffer_consume(bytes, skipped);
	page->dropped += skipped;
	for (size_t back = 1; !is_last && back < MIN(bytes->size, (size_t)TEXT_CHARACTER_MAX);
	     back++) {
		char *last = bytes->data + bytes->size - back;

		if (text_continues_character(*last))
			continue;
		if (*last && text_character_length(last) == 0) {
			*last = '\0';
			bytes->size -= back;
			page->next -= back;
		}
		break;
	}
}

static json_t *show(int end_file, struct output_page *page, bool has_ended)
{
	scoped(detached_end) end = { 0 };

	cut_at_characters(page, has_ended && page->next == page->size);

	json_t *shown = json_pack("{sI sI sI}", "next_offset", (json_int_t)page->next, "dropped",
				  (json_int_t)page->dropped, "size", (json_int_t)page->size);

	json_set_bytes(shown, "output", &page->bytes);
	if (has_ended)
		detached_read_end(end_file, &end);
	detached_end_show(has_ended ? &end : NULL, shown);
	return shown;
}

int detached_read_handle(const json_t *arguments, json_t **result, struct error *err)
{
	const uint64_t offset = (uint64_t)json_get_number(arguments, "offset");
	const size_t limit = (size_t)json_get_number(arguments, "limit");
	const int64_t deadline_ms = clock_monotonic_ms() +
				    json_get_number(arguments, "wait_s") * 1000;
	owned(char) directory = detached_directory(json_get_text(arguments, "data_dir"),
						   json_get_text(arguments, "id"));
	owned_fd control = -1;

	if (detached_connect(directory, &control, err) < 0)
		return -1;

	owned_fd file = detached_open(directory, DETACHED_OUTPUT, O_RDONLY);
	owned_fd end_file = detached_open(directory, DETACHED_END, O_RDONLY);

	for (int pause_ms = 0;; pause_ms = PAUSE_MS) {
		/* This comes first, so that the output of a command that has ended is complete. */
		bool has_ended = detached_has_ended(control, pause_ms);
		scoped(output_page) page = { 0 };

		if (file < 0 || end_file < 0 || output_file_read(file, offset, limit, &page) < 0)
			return error_errno(err, "cannot read the command's output");
		if (offset > page.size)
			return error_set(err, FAULT_USAGE,
					 "'offset' is past the output, which has %" PRIu64 " bytes",
					 page.size);
		if (page.next > offset || has_ended || clock_left_ms(deadline_ms) == 0) {
			*result = show(end_file, &page, has_ended);
			return 0;
		}
	}
}

#include "node/turn/notes.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "model/layout.h"

char *notes_directory(const char *data_dir, const char *id)
{
	return text_format("%s/" LAYOUT_RUNS "/%s", data_dir, id);
}

static char *note_path(const char *data_dir, const struct run *run, size_t turn)
{
	owned(char) directory = notes_directory(data_dir, run->id);

	return text_format("%s/%zu.note", directory, turn);
}

/*
 * Drops a last character that the limit on the size has cut, since invalid UTF-8 would cause the
 * whole note to be shown escaped.
 */
static char *without_broken_end(const char *text)
{
	size_t end = 0;

	for (size_t at = 0; text[at]; at = MAX(at + 1, end))
		if (text_character_length(text + at) > 0)
			end = at + text_character_length(text + at);
	return text_slice(text, end);
}

int note_write(const char *data_dir, const struct run *run, size_t turn, const char *text,
	       struct error *err)
{
	const struct file_options private = { .mode = 0600, .durable = true };
	owned(char) directory = notes_directory(data_dir, run->id);
	owned(char) path = note_path(data_dir, run, turn);
	owned(char) note = without_broken_end(text);

	if (directory_make(directory, 0700, err) < 0)
		return -1;
	return *note ? file_replace_text(path, note, private, err) : file_remove(path, err);
}

char *note_read(const char *data_dir, const struct run *run, size_t turn)
{
	owned(char) path = note_path(data_dir, run, turn);

	return file_read_text(path);
}

/* As a quotation, so that a note cannot pass for another turn's heading. */
static void quote(const char *text, struct buffer *into)
{
	while (*text) {
		size_t length = strcspn(text, "\r\n");

		buffer_printf(into, "> %.*s\n", (int)length, text);
		text += length + strspn(text + length, "\r");
		text += *text == '\n';
	}
	buffer_add_text(into, "\n");
}

static void add_failed_checks(const struct run *run, size_t after_turn, struct buffer *into)
{
	list_each (check, &run->checks) {
		if (check->result != CHECK_FAILED || check->after_turn != after_turn)
			continue;
		buffer_printf(into,
			      "## Check of %.7s, with the main branch at %.7s and fresh data: "
			      "failed\n\n",
			      check->commit, check->main);
		quote(check->reason, into);
	}
}

void notes_compile(const char *data_dir, const struct run *run, struct buffer *into)
{
	for (size_t i = 0; i < run->turns.count; i++) {
		const struct turn *turn = &run->turns.items[i];
		owned(char) note = note_read(data_dir, run, i + 1);

		buffer_printf(into, "## Turn %zu, %s: %s at %.7s\n\n", i + 1, turn->persona,
			      turn_verdict_name(turn->verdict), turn->head);
		if (turn->refusal)
			quote(turn->refusal, into);
		if (note)
			quote(note, into);
		add_failed_checks(run, i + 1, into);
	}
}

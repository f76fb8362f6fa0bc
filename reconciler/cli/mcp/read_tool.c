/* The tool `read_file`, which gives an image as one, and a text whole or in parts. */
#include <string.h>

#include "base/base64.h"
#include "base/json_bytes.h"
#include "base/text.h"
#include "cli/mcp/excerpt.h"
#include "cli/mcp/tools.h"

/* In base64 this is 5 MB, which is the most that some models take. */
enum { IMAGE_MAX = 3750 * 1000 };
/* Programs rely on getting a text of this size whole. */
enum { TEXT_MAX = 1 << 20 };

/* What was read of a file. */
struct piece {
	struct buffer bytes;
	size_t offset;
	size_t file_size;
	bool has_more;
};

static void piece_release(struct piece *piece)
{
	buffer_release(&piece->bytes);
}

static bool has_at(const struct buffer *bytes, size_t at, const char *signature)
{
	size_t length = strlen(signature);

	return bytes->size >= at + length && memcmp(bytes->data + at, signature, length) == 0;
}

/* The media type that a file's first bytes show, if that is one which models take; or NULL. */
static const char *image_type(const struct buffer *bytes)
{
	if (has_at(bytes, 0, "\x89PNG\r\n\x1a\n"))
		return "image/png";
	if (has_at(bytes, 0, "\xff\xd8\xff"))
		return "image/jpeg";
	if (has_at(bytes, 0, "GIF87a") || has_at(bytes, 0, "GIF89a"))
		return "image/gif";
	return has_at(bytes, 0, "RIFF") && has_at(bytes, 8, "WEBP") ? "image/webp" : NULL;
}

static int add_image(struct tool_run *run, const struct piece *piece, const char *type,
		     struct error *err)
{
	if (piece->has_more || piece->bytes.size > IMAGE_MAX) {
		error_set(err, FAULT_INPUT, "the image has %zu bytes, and %d is the most",
			  piece->file_size, IMAGE_MAX);
		return error_hint(err, "make a smaller one with exec");
	}

	owned(char) data = base64_encode(&piece->bytes);

	buffer_printf(&run->text, "%s, %zu bytes", type, piece->bytes.size);
	run->image = json_pack("{ss ss ss}", "type", "image", "data", data, "mimeType", type);
	return 0;
}

/* The position that follows `count` lines from `at` on, or the end. */
static size_t skip_lines(const struct buffer *bytes, size_t at, size_t count)
{
	for (; count > 0 && at < bytes->size; count--) {
		const char *newline = memchr(bytes->data + at, '\n', bytes->size - at);

		at = newline ? (size_t)(newline + 1 - bytes->data) : bytes->size;
	}
	return at;
}

static int refuse_line(const struct piece *piece, size_t line, struct error *err)
{
	if (!piece->has_more)
		return error_set(err, FAULT_INPUT, "the file has no line %zu", line);
	error_set(err, FAULT_INPUT, "line %zu is not within the first %d bytes", line,
		  WHOLE_RESULT_MAX);
	return error_hint(err, "give 'offset' instead, or use exec, with sed");
}

static int check_text(const struct piece *piece, const char *text, size_t size, struct error *err)
{
	if (excerpt_is_text(text, size))
		return 0;
	error_set(err, FAULT_INPUT, "the file is not UTF-8 text%s, nor an image",
		  piece->offset ? " from that offset on" : "");
	return error_hint(err, "use exec, with iconv, od or base64");
}

/* `line` and `lines` are 0 if they were not given. */
static int add_part(struct tool_run *run, const struct piece *piece, size_t line, size_t lines,
		    struct error *err)
{
	const struct buffer *bytes = &piece->bytes;
	size_t start = skip_lines(bytes, 0, MAX(line, 1) - 1);
	size_t end = lines ? skip_lines(bytes, start, lines) : bytes->size;
	const char *text = buffer_text(bytes) + start;
	size_t size = excerpt_fit(text, end - start, EXCERPT_MAX);

	if (line > 1 && start == bytes->size)
		return refuse_line(piece, line, err);
	if (piece->offset > piece->file_size && size == 0)
		return error_set(err, FAULT_INPUT,
				 "'offset' is beyond the file, which has %zu bytes",
				 piece->file_size);
	if (check_text(piece, text, size, err) < 0)
		return -1;
	buffer_add(&run->text, text, size);
	if (start + size < bytes->size || piece->has_more)
		tool_add_note(run, "the file has %zu bytes; for more, give 'offset': %zu",
			      piece->file_size, piece->offset + start + size);
	return 0;
}

static int add_whole(struct tool_run *run, const struct piece *piece, struct error *err)
{
	const char *text = buffer_text(&piece->bytes);
	size_t size = excerpt_fit(text, piece->bytes.size, run->max);

	if (check_text(piece, text, size, err) < 0)
		return -1;
	if (size == piece->bytes.size && !piece->has_more) {
		buffer_add(&run->text, text, size);
		return 0;
	}
	error_set(err, FAULT_INPUT, "the file has %zu bytes, which is too long for one result",
		  piece->file_size);
	return error_hint(err, "give 'line' or 'offset' for a part, or use search_files%s",
			  piece->has_more ? "" : "; 'whole': true gives all of it");
}

static int read_file(struct tool_run *run, struct error *err)
{
	size_t line = tool_take_number(run, "line"), lines = tool_take_number(run, "lines");
	bool wants_part = line || lines || json_object_get(run->arguments, "offset");
	scoped(piece) piece = { .offset = (size_t)json_get_number(run->arguments, "offset") };
	owned(json) reply = NULL;

	run->max = MAX(run->max, (size_t)TEXT_MAX);
	if (line && piece.offset)
		return error_set(err, FAULT_USAGE, "give only one of 'line' and 'offset'");
	/* More is read than is shown, so that the part can end after a whole line. */
	json_object_set_new(run->arguments, "limit",
			    json_integer(piece.offset ? 2 * EXCERPT_MAX : WHOLE_RESULT_MAX));
	if (tool_ask(run, "POST", "/files/read", &reply, err) < 0 ||
	    json_get_bytes(reply, "content", &piece.bytes, err) < 0)
		return -1;
	piece.file_size = (size_t)json_get_number(reply, "size");
	piece.has_more = json_get_flag(reply, "truncated");

	const char *type = piece.offset || json_get_text(reply, "content") ?
				   NULL :
				   image_type(&piece.bytes);

	if (type)
		return add_image(run, &piece, type, err);
	return wants_part ? add_part(run, &piece, line, lines, err) : add_whole(run, &piece, err);
}

const struct tool tool_read_file = {
	"read_file",
	read_file,
	EFFECT_READS,
	"Reads a file inside a stack: all of a text of up to 1 MiB, or with 'line', 'lines' or "
	"'offset' a part of up to 32 KiB. A PNG, JPEG, GIF or WebP of up to 3.75 MB, such as a "
	"screenshot, comes as an image.",
	{ PARAMETER_STACK,
	  PARAMETER_PATH,
	  { "line", TYPE_INTEGER, "Start at this line; the first is 1." },
	  { "lines", TYPE_INTEGER, "Give at most this many lines." },
	  { "offset", TYPE_INTEGER, "Start at this byte instead, as the end of a part says." },
	  PARAMETER_WHOLE,
	  PARAMETER_SERVICE,
	  PARAMETER_ROOT },
};

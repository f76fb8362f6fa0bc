#include "transcript/lines.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/log.h"
#include "base/random.h"
#include "base/text.h"

#define OPENING "{\"digest\":\""
#define MIDDLE "\",\"entry\":"
#define CLOSING "}\n"

enum {
	DIGITS = sizeof(DIGEST_OF_NOTHING) - 1,
	DIGEST_AT = sizeof(OPENING) - 1,
	ENTRY_AT = DIGEST_AT + DIGITS + sizeof(MIDDLE) - 1,
	FRAME_SIZE = ENTRY_AT + sizeof(CLOSING) - 1,
	NONCE_BYTES = 16,
};

bool line_split(const char *text, size_t size, struct line *line)
{
	if (size < FRAME_SIZE)
		return false;
	*line = (struct line){ text + DIGEST_AT, text + ENTRY_AT, size - FRAME_SIZE };
	return memcmp(text, OPENING, strlen(OPENING)) == 0 &&
	       memcmp(line->digest + DIGITS, MIDDLE, strlen(MIDDLE)) == 0 &&
	       memcmp(line->entry + line->entry_size, CLOSING, strlen(CLOSING)) == 0;
}

char *line_digest(const struct line *line, const char *before)
{
	scoped(buffer) both = { 0 };

	buffer_add_text(&both, before);
	buffer_add(&both, line->entry, line->entry_size);
	return digest_bytes(both.data, both.size);
}

bool line_has_digest(const struct line *line, const char *digest)
{
	return strncmp(line->digest, digest, DIGITS) == 0;
}

/* A part's first line replaces the file, since a crash may have left one of that name. */
static int write_line(const char *path, bool is_first, const char *text, struct error *err)
{
	owned_fd file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | (is_first ? O_TRUNC : 0), 0600);
	off_t end = file < 0 ? -1 : lseek(file, 0, SEEK_END);

	if (end >= 0 && fd_write_all(file, text, strlen(text)) == 0)
		return 0;

	int code = errno;

	if (end >= 0 && ftruncate(file, end) < 0)
		return error_errno(err, "cannot take half a line out of '%s'", path);
	return error_code(err, code, "cannot write '%s'", path);
}

int lines_append(const char *data_dir, struct transcript *transcript, json_t *entry,
		 struct error *err)
{
	struct transcript_part *part = transcript_last_part(transcript);
	owned(char) path = transcript_part_path(data_dir, transcript, part);
	owned(char) nonce = random_hex(NONCE_BYTES);
	uint64_t index = transcript->count + 1;

	json_object_set_new(entry, "index", json_integer((json_int_t)index));
	json_object_set_new(entry, "nonce", json_text(nonce));

	owned(char) canonical = json_canonical(entry);
	const struct line line = { .entry = canonical, .entry_size = strlen(canonical) };
	owned(char) digest = line_digest(&line, transcript->digest);
	owned(char) text = text_format(OPENING "%s" MIDDLE "%s" CLOSING, digest, canonical);

	if (write_line(path, index == part->first, text, err) < 0)
		return -1;
	part->size += strlen(text);
	transcript->count = index;
	text_move(&transcript->digest, take(digest));
	return 0;
}

/* Where the line with that digest ends, or 0. It is the last line, or close to it. */
static size_t find_end(const char *bytes, size_t size, const char *digest)
{
	while (size > 0) {
		const char *newline = memrchr(bytes, '\n', size - 1);
		size_t start = newline ? (size_t)(newline - bytes) + 1 : 0;
		struct line line;

		if (line_split(bytes + start, size - start, &line) &&
		    line_has_digest(&line, digest))
			break;
		size = start;
	}
	return size;
}

/* A crash leaves the next line whole or in part. A power cut can also leave zeros in its place. */
static bool is_left_by_crash(const char *rest, size_t size, const char *digest)
{
	const char *newline = memchr(rest, '\n', size);
	size_t line_size = newline ? (size_t)(newline - rest) + 1 : 0;
	struct line line;

	if (!newline || memchr(rest, '\0', line_size))
		return true;
	if (!line_split(rest, line_size, &line))
		return false;

	owned(char) expected = line_digest(&line, digest);

	return line_has_digest(&line, expected);
}

/* How much of the last part is to stay. */
static size_t find_kept_size(const struct transcript *transcript, const char *bytes, size_t size)
{
	bool has_entries = transcript->count >= transcript_last_part(transcript)->first;
	size_t end = has_entries ? find_end(bytes, size, transcript->digest) : 0;

	if (has_entries && end == 0)
		return size;
	return is_left_by_crash(bytes + end, size - end, transcript->digest) ? end : size;
}

int lines_drop_uncommitted(const char *data_dir, const struct transcript *transcript,
			   struct error *err)
{
	owned(char) path = transcript_part_path(data_dir, transcript,
						transcript_last_part(transcript));
	owned_fd file = open(path, O_RDWR | O_CLOEXEC);
	struct stat status;

	if (file < 0 || fstat(file, &status) < 0)
		return errno == ENOENT ? 0 : error_errno(err, "cannot open '%s'", path);
	if (status.st_size == 0)
		return 0;

	size_t size = (size_t)status.st_size;
	char *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);

	if (bytes == MAP_FAILED)
		return error_errno(err, "cannot read '%s'", path);

	size_t kept = find_kept_size(transcript, bytes, size);

	munmap(bytes, size);
	if (kept == size)
		return 0;
	log_warning("stack %s: dropping %zu bytes of its transcript that were never committed",
		    transcript->stack, size - kept);
	return ftruncate(file, (off_t)kept) < 0 ? error_errno(err, "cannot cut '%s'", path) : 0;
}

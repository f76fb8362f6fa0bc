#include "helpers/fileops/contents.h"

#include <ctype.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/file_kind.h"
#include "base/fileops.h"
#include "base/staged_file.h"
#include "base/text.h"
#include "helpers/fileops/answer.h"

enum { EDIT_MAX = FILEOPS_READ_MAX, LINES_NAMED = 10 };

static int require_regular(const char *path, const struct stat *status, struct error *err)
{
	if (S_ISREG(status->st_mode))
		return 0;
	return error_set(err, FAULT_INPUT, "'%s' is %s, not a regular file", path,
			 file_kind_describe(status->st_mode));
}

int contents_open(const char *path, struct stat *status, struct error *err)
{
	/* Look first, since opening a FIFO would wake a process that waits to write to it. */
	if (stat(path, status) < 0)
		return file_refuse(err, "read", path);
	if (require_regular(path, status, err) < 0)
		return -1;

	owned_fd fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

	if (fd < 0 || fstat(fd, status) < 0)
		return file_refuse(err, "read", path);
	return require_regular(path, status, err) < 0 ? -1 : fd_take(&fd);
}

/* How many of the first bytes are UTF-8 without a NUL. */
static size_t text_size(const struct buffer *bytes)
{
	const char *text = buffer_text(bytes);
	size_t at = 0;

	while (text[at] && text_character_length(text + at) > 0)
		at += text_character_length(text + at);
	return at;
}

size_t contents_whole_characters(const struct buffer *bytes)
{
	enum { FIRST_LEAD = 0xc2 };
	const size_t at = text_size(bytes);
	const bool is_part = at > 0 && bytes->size - at < TEXT_CHARACTER_MAX &&
			     (unsigned char)buffer_text(bytes)[at] >= FIRST_LEAD;

	return is_part ? at : bytes->size;
}

/* The size in its status is not relied on, since the files of /proc have none. */
static int read_up_to(int fd, size_t limit, struct buffer *into, bool *has_more)
{
	char chunk[1 << 16];
	ssize_t got = 0;

	while (!*has_more && (got = read(fd, chunk, sizeof(chunk))) > 0) {
		*has_more = (size_t)got > limit - into->size;
		buffer_add(into, chunk, MIN((size_t)got, limit - into->size));
	}
	return got < 0 ? -1 : 0;
}

int contents_read(const char *path, uint64_t offset, size_t limit, struct buffer *answer,
		  struct error *err)
{
	struct stat status;
	owned_fd fd = contents_open(path, &status, err);
	scoped(buffer) bytes = { 0 };
	bool truncated = false;

	if (fd < 0)
		return -1;
	if (lseek(fd, (off_t)offset, SEEK_SET) < 0 || read_up_to(fd, limit, &bytes, &truncated) < 0)
		return file_refuse(err, "read", path);
	answer_add_number(answer,
			  MAX((uint64_t)status.st_size, bytes.size ? offset + bytes.size : 0));
	answer_add_number(answer, truncated);
	buffer_add(answer, buffer_text(&bytes),
		   truncated ? contents_whole_characters(&bytes) : bytes.size);
	return 0;
}

static int make_directories(const char *path)
{
	if (mkdir(path, ACCESSPERMS) == 0 || errno == EEXIST)
		return 0;
	if (errno != ENOENT || !strchr(path, '/'))
		return -1;

	owned(char) parent = path_parent(path);

	if (make_directories(parent) < 0)
		return -1;
	return mkdir(path, ACCESSPERMS) == 0 || errno == EEXIST ? 0 : -1;
}

/* Where a file is, once links have been followed. */
struct place {
	char *path;
	int directory;
};

static void place_release(struct place *place)
{
	free(place->path);
	fd_close(&place->directory);
}

/* The lock makes calls that run side by side take turns, so that none undoes another's edit. */
static int place_lock(struct place *place, const char *path, struct error *err)
{
	place->path = path_absolute(path);

	owned(char) parent = path_parent(place->path);

	place->directory = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (place->directory < 0 || flock(place->directory, LOCK_EX) < 0)
		return file_refuse(err, "write", path);
	return 0;
}

static int replace(const struct place *place, const char *path, const struct buffer *bytes,
		   struct error *err)
{
	struct stat status = { .st_mode = DEFFILEMODE & ~file_umask() };
	scoped(staged_file) file = { 0 };

	if (lstat(place->path, &status) == 0) {
		if (S_ISLNK(status.st_mode))
			return error_set(err, FAULT_INPUT,
					 "'%s' is a symbolic link that leads nowhere", path);
		if (require_regular(path, &status, err) < 0)
			return -1;
		/* A rename would replace even a file that may not be written. */
		if (access(place->path, W_OK) < 0)
			return file_refuse(err, "write", path);
	}
	if (staged_file_open(&file, place->directory) < 0 ||
	    fd_write_all(file.fd, bytes->data, bytes->size) < 0 ||
	    fchmod(file.fd, status.st_mode & ACCESSPERMS) < 0 ||
	    staged_file_commit(&file, path_name(place->path)) < 0)
		return file_refuse(err, "write", path);
	return 0;
}

int contents_write(const char *path, const struct buffer *bytes, struct error *err)
{
	owned(char) parent = path_parent(path);
	scoped(place) place = { .directory = -1 };

	if (text_ends_with(path, "/") || text_ends_with(path, "/."))
		return error_set(err, FAULT_INPUT, "'%s' names a directory, not a file", path);
	if (make_directories(parent) < 0)
		return file_refuse(err, "make the directory", parent);
	return place_lock(&place, path, err) < 0 ? -1 : replace(&place, path, bytes, err);
}

/* The offset of the first occurrence at or after `from`, or the text's size if there is none. */
static size_t find(const struct buffer *text, size_t from, const struct buffer *wanted)
{
	const char *start = buffer_text(text);
	const char *found = memmem(start + from, text->size - from, wanted->data, wanted->size);

	return found ? (size_t)(found - start) : text->size;
}

static void add_without_space(const struct buffer *text, struct buffer *into)
{
	for (size_t i = 0; i < text->size; i++)
		if (!isspace((unsigned char)text->data[i]))
			buffer_add(into, text->data + i, 1);
}

/* Gives the hint for a text that was not found. */
static const char *explain_absence(const struct buffer *text, const struct buffer *old)
{
	scoped(buffer) bare_text = { 0 };
	scoped(buffer) bare_old = { 0 };

	add_without_space(text, &bare_text);
	add_without_space(old, &bare_old);
	if (bare_old.size == 0 || find(&bare_text, 0, &bare_old) == bare_text.size)
		return text_size(text) < text->size ?
			       "the file is not UTF-8, and an edit compares bytes" :
			       "read the file again, and give the text exactly as it is there";
	if (strstr(buffer_text(text), "\r\n") && memchr(old->data, '\n', old->size) &&
	    !memchr(old->data, '\r', old->size))
		return "it is there with other white space; the file's lines end in CR LF";
	return "it is there with other white space; compare the tabs, spaces and line ends";
}

/* Occurrences that overlap count too, since either could be the one that is meant. */
static int refuse_ambiguous(const char *path, const struct buffer *text, const struct buffer *old,
			    struct error *err)
{
	scoped(strings) lines = { 0 };
	size_t at = find(text, 0, old), counted = 0, line = 1;

	for (; at < text->size && lines.count < LINES_NAMED; at = find(text, at + 1, old)) {
		for (; counted < at; counted++)
			line += text->data[counted] == '\n';
		strings_addf(&lines, "%zu", line);
	}

	owned(char) listed = strings_join(&lines, ", ");

	error_set(err, FAULT_INPUT, "the text to replace is in '%s' %s%zu times, at lines %s", path,
		  at < text->size ? "more than " : "", lines.count, listed);
	return error_hint(err, "give more of the text around it, or set 'all' to replace each");
}

static int apply(const char *path, const struct buffer *text, const struct edit *edit,
		 struct buffer *edited, size_t *replaced, struct error *err)
{
	size_t done = 0, at = find(text, 0, &edit->old);

	if (at == text->size) {
		error_set(err, FAULT_INPUT, "the text to replace is not in '%s'", path);
		return error_hint(err, "%s", explain_absence(text, &edit->old));
	}
	if (!edit->all && find(text, at + 1, &edit->old) < text->size)
		return refuse_ambiguous(path, text, &edit->old, err);
	for (; at < text->size && edited->size <= EDIT_MAX; at = find(text, done, &edit->old)) {
		buffer_add(edited, text->data + done, at - done);
		buffer_add(edited, buffer_text(&edit->new), edit->new.size);
		done = at + edit->old.size;
		++*replaced;
	}
	buffer_add(edited, text->data + done, text->size - done);
	if (edited->size > EDIT_MAX)
		return error_set(err, FAULT_INPUT, "the edit would make '%s' larger than %d MiB",
				 path, EDIT_MAX >> 20);
	return 0;
}

int contents_edit(const char *path, const struct edit *edit, struct buffer *answer,
		  struct error *err)
{
	scoped(place) place = { .directory = -1 };
	scoped(buffer) text = { 0 };
	scoped(buffer) edited = { 0 };
	struct stat status;
	owned_fd fd = place_lock(&place, path, err) < 0 ? -1 : contents_open(path, &status, err);
	bool is_too_large = false;
	size_t replaced = 0;

	if (fd < 0)
		return -1;
	if (read_up_to(fd, EDIT_MAX, &text, &is_too_large) < 0)
		return file_refuse(err, "read", path);
	if (is_too_large)
		return error_set(err, FAULT_INPUT,
				 "'%s' is larger than the %d MiB that can be edited", path,
				 EDIT_MAX >> 20);
	if (apply(path, &text, edit, &edited, &replaced, err) < 0 ||
	    replace(&place, path, &edited, err) < 0)
		return -1;
	answer_add_number(answer, replaced);
	return 0;
}

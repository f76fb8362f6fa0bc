#include "archive/tar_reader.h"

#include <archive.h>
#include <archive_entry.h>
#include <unistd.h>

static la_ssize_t read_input(struct archive *archive UNUSED, void *context, const void **bytes)
{
	struct tar_reader *reader = context;
	ssize_t got = TEMP_FAILURE_RETRY(read(reader->fd, reader->input, sizeof(reader->input)));

	reader->input_ended = got <= 0;
	*bytes = reader->input;
	return got;
}

static int refuse(const struct tar_reader *reader, struct error *err)
{
	const char *cause = archive_error_string(reader->archive);

	if (reader->input_ended)
		return error_set(err, FAULT_TRANSIENT, "the archive was cut short");
	return error_set(err, FAULT_INPUT, "the archive is malformed: %s",
			 cause ? cause : "an entry has no name");
}

static int start(struct tar_reader *reader, struct error *err)
{
	reader->archive = archive_read_new();
	if (!reader->archive)
		out_of_memory();
	if (archive_read_support_format_tar(reader->archive) != ARCHIVE_OK ||
	    archive_read_open(reader->archive, reader, NULL, read_input, NULL) != ARCHIVE_OK)
		return refuse(reader, err);
	return 0;
}

/* The library also reports an end where its input stops between two entries. */
static bool has_read_end_marker(struct archive *archive)
{
	return archive_filter_bytes(archive, 0) > archive_read_header_position(archive);
}

static int next_entry(void *context, struct tar_entry *entry, struct error *err)
{
	struct tar_reader *reader = context;
	struct archive_entry *header = NULL;

	if (!reader->archive && start(reader, err) < 0)
		return -1;

	int code = archive_read_next_header(reader->archive, &header);

	if (code == ARCHIVE_EOF && has_read_end_marker(reader->archive))
		return 0;
	/* It warns of a name that is not ASCII, and then gives its bytes as they are. */
	if ((code != ARCHIVE_OK && code != ARCHIVE_WARN) || !archive_entry_pathname(header))
		return refuse(reader, err);

	const char *target = archive_entry_symlink(header);

	*entry = (struct tar_entry){ archive_entry_pathname(header), target ? target : "",
				     archive_entry_hardlink(header) ? 0 :
								      archive_entry_mode(header),
				     archive_entry_mtime(header) };
	return 1;
}

static ssize_t read_chunk(void *context, void *chunk, struct error *err)
{
	const struct tar_reader *reader = context;
	la_ssize_t got = archive_read_data(reader->archive, chunk, ENTRY_CHUNK_SIZE);

	return got < 0 ? refuse(reader, err) : got;
}

struct entry_source tar_reader_source(struct tar_reader *reader)
{
	return (struct entry_source){ next_entry, read_chunk, reader };
}

void tar_reader_release(struct tar_reader *reader)
{
	archive_read_free(take(reader->archive));
}

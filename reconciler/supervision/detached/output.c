#include "supervision/detached/output.h"

#include <assert.h>
#include <unistd.h>

static_assert(OUTPUT_HEAD_AT + HEAD_TAIL_EACH == OUTPUT_RING_AT, "the format has a version");

static bool put(int file, const void *bytes, size_t size, uint64_t at)
{
	return size == 0 || pwrite(file, bytes, size, (off_t)at) == (ssize_t)size;
}

static int get(int file, uint64_t at, size_t size, struct buffer *into)
{
	owned(char) bytes = xalloc(size + 1);

	if (pread(file, bytes, size, (off_t)at) < 0)
		return -1;
	buffer_add(into, bytes, size);
	return 0;
}

/* How many of the bytes from an offset on lie before the ring wraps around. */
static size_t before_wrap(uint64_t offset, size_t size)
{
	return MIN(size, OUTPUT_RING_SIZE - offset % OUTPUT_RING_SIZE);
}

static bool put_output(int file, uint64_t offset, const char *bytes, size_t size)
{
	size_t for_head = offset < HEAD_TAIL_EACH ? MIN(size, HEAD_TAIL_EACH - offset) : 0;
	size_t first = before_wrap(offset, size);

	return put(file, bytes, for_head, OUTPUT_HEAD_AT + offset) &&
	       put(file, bytes, first, OUTPUT_RING_AT + offset % OUTPUT_RING_SIZE) &&
	       put(file, bytes + first, size - first, OUTPUT_RING_AT);
}

void output_file_add(int file, struct output_range *range, const char *bytes, size_t size)
{
	flock(file, LOCK_EX);

	bool written = put_output(file, range->end, bytes, size);

	range->end += size;
	if (!written)
		range->start = range->end;
	else if (range->end - range->start > OUTPUT_RING_SIZE)
		range->start = range->end - OUTPUT_RING_SIZE;
	put(file, range, sizeof(*range), 0);
	flock(file, LOCK_UN);
}

static int read_locked(int file, uint64_t offset, size_t limit, struct output_page *page)
{
	struct output_range range = { 0 };

	if (pread(file, &range, sizeof(range), 0) < 0)
		return -1;

	uint64_t from = MAX(offset, range.start);
	size_t size = from < range.end ? MIN(limit, range.end - from) : 0;
	size_t first = before_wrap(from, size);

	page->dropped = from - offset;
	page->next = from + size;
	page->size = range.end;
	if (get(file, OUTPUT_RING_AT + from % OUTPUT_RING_SIZE, first, &page->bytes) < 0)
		return -1;
	return get(file, OUTPUT_RING_AT, size - first, &page->bytes);
}

int output_file_read(int file, uint64_t offset, size_t limit, struct output_page *page)
{
	if (flock(file, LOCK_SH) < 0)
		return -1;

	int result = read_locked(file, offset, limit, page);

	flock(file, LOCK_UN);
	return result;
}

void output_page_release(struct output_page *page)
{
	buffer_release(&page->bytes);
}

int output_file_summarise(int file, struct head_tail *summary)
{
	struct output_page page = { 0 };

	if (output_file_read(file, 0, 0, &page) < 0)
		return -1;

	size_t head = MIN(page.size, (uint64_t)HEAD_TAIL_EACH);
	size_t tail = MIN(page.size - head, (uint64_t)HEAD_TAIL_EACH);
	int result = output_file_read(file, page.size - tail, tail, &page);

	*summary = (struct head_tail){ .size = page.size, .tail = page.bytes };
	return result < 0 ? -1 : get(file, OUTPUT_HEAD_AT, head, &summary->head);
}

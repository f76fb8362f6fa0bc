#include "supervision/settings.h"

#include <string.h>

#include "base/text.h"

/* The file is this, and then keys and values in turn. Each of them ends in NUL. */
#define FORMAT "paddock-supervision-1"

enum kind { TEXT, NUMBER, LIST };

#define ROW(member, kind) \
	{ \
#member, kind, offsetof(struct supervision, member) \
	}

static const struct row {
	const char *key;
	enum kind kind;
	size_t offset;
} rows[] = {
	ROW(sandbox, TEXT),	      ROW(subject, TEXT),
	ROW(instance_file, TEXT),     ROW(cron_file, TEXT),
	ROW(exit_marker, TEXT),	      ROW(timeout_s, NUMBER),
	ROW(stop_signal, NUMBER),     ROW(stop_timeout_s, NUMBER),
	ROW(stops_all, NUMBER),	      ROW(ready.http, TEXT),
	ROW(ready.argv, LIST),	      ROW(health.http, TEXT),
	ROW(health.argv, LIST),	      ROW(health_interval_s, NUMBER),
	ROW(health_failures, NUMBER),
};

static void list_values(const struct row *row, const void *slot, struct strings *values)
{
	switch (row->kind) {
	case TEXT:
		if (*(char *const *)slot)
			strings_add(values, *(char *const *)slot);
		break;
	case NUMBER:
		strings_addf(values, "%lld", (long long)*(const int64_t *)slot);
		break;
	case LIST:
		strings_extend(values, slot);
		break;
	}
}

void supervision_encode(const struct supervision *settings, struct buffer *into)
{
	buffer_add(into, FORMAT, sizeof(FORMAT));
	for (const struct row *row = rows; row < rows + ARRAY_SIZE(rows); row++) {
		scoped(strings) values = { 0 };

		list_values(row, (const char *)settings + row->offset, &values);
		list_each (value, &values) {
			buffer_add(into, row->key, strlen(row->key) + 1);
			buffer_add(into, *value, strlen(*value) + 1);
		}
	}
}

static bool read_value(const struct row *row, const char *value, void *slot)
{
	switch (row->kind) {
	case TEXT:
		text_set(slot, value);
		break;
	case NUMBER:
		return text_to_number(value, INT32_MAX, slot);
	case LIST:
		strings_add(slot, value);
		break;
	}
	return true;
}

static bool read_pair(const char *key, const char *value, struct supervision *settings)
{
	for (const struct row *row = rows; row < rows + ARRAY_SIZE(rows); row++)
		if (text_equal(row->key, key))
			return read_value(row, value, (char *)settings + row->offset);
	return false;
}

int supervision_decode(const char *bytes, size_t size, struct supervision *settings,
		       struct error *err)
{
	scoped(strings) words = { 0 };

	strings_split_at_nul(&words, bytes, size);

	bool valid = words.count % 2 == 1 && text_equal(words.items[0], FORMAT);

	for (size_t i = 1; valid && i < words.count; i += 2)
		valid = read_pair(words.items[i], words.items[i + 1], settings);
	if (!valid || !settings->sandbox || !settings->subject)
		return error_set(err, FAULT_INPUT,
				 "the supervision file is damaged, or of another version");
	return 0;
}

void supervision_release(struct supervision *settings)
{
	for (const struct row *row = rows; row < rows + ARRAY_SIZE(rows); row++) {
		void *slot = (char *)settings + row->offset;

		if (row->kind == TEXT)
			text_set(slot, NULL);
		else if (row->kind == LIST)
			strings_release(slot);
	}
}

#include "node/inspect/file_answer.h"

#include <string.h>

#include "base/fileops.h"
#include "base/head_tail.h"
#include "base/json_bytes.h"
#include "base/text.h"

enum { MESSAGE_MAX = 1000 };

struct fields {
	const char *next, *end;
	bool is_malformed;
};

static const char *take_text(struct fields *fields)
{
	const char *text = fields->next;
	const char *nul = memchr(text, '\0', (size_t)(fields->end - text));

	fields->is_malformed |= !nul;
	fields->next = nul ? nul + 1 : fields->end;
	return nul ? text : "";
}

static void take_number(struct fields *fields, json_t *object, const char *key)
{
	uint64_t number = 0;

	fields->is_malformed |= !text_to_number(take_text(fields), INT64_MAX, &number);
	json_object_set_new(object, key, json_integer((json_int_t)number));
}

static void take_flag(struct fields *fields, json_t *object, const char *key)
{
	json_object_set_new(object, key, json_boolean(!text_equal(take_text(fields), "0")));
}

static void take_bytes(struct fields *fields, json_t *object, const char *key)
{
	scoped(buffer) bytes = { 0 };

	buffer_add_text(&bytes, take_text(fields));
	json_set_bytes(object, key, &bytes);
}

static void take_entry(struct fields *fields, json_t *entry)
{
	static const char *const types[] = { "file", "directory", "symlink", "other" };

	take_bytes(fields, entry, "path");

	const char *type = take_text(fields);

	fields->is_malformed |= text_index(type, types, ARRAY_SIZE(types)) < 0;
	json_object_set_new(entry, "type", json_text(type));
	take_number(fields, entry, "size");
}

static void take_match(struct fields *fields, json_t *match)
{
	take_bytes(fields, match, "path");
	take_number(fields, match, "line");
	take_flag(fields, match, "truncated");
	take_bytes(fields, match, "text");
}

/* Each of these two fills in the result, and returns what the transcript is to say. */

static json_t *take_results(struct fields *fields, const struct file_request *request,
			    json_t *result)
{
	const char *key = request->operation == FILE_LIST ? "entries" : "matches";
	json_t *items = json_array();

	json_object_set_new(result, key, items);
	take_flag(fields, result, "truncated");
	take_number(fields, result, "skipped");
	while (fields->next < fields->end && json_array_size(items) < request->limit) {
		json_t *item = json_object();

		json_array_append_new(items, item);
		if (request->operation == FILE_LIST)
			take_entry(fields, item);
		else
			take_match(fields, item);
	}
	return json_pack("{sI sb}", key, (json_int_t)json_array_size(items), "truncated",
			 json_get_flag(result, "truncated"));
}

static json_t *take_content(struct fields *fields, const struct file_request *request,
			    json_t *result)
{
	scoped(buffer) content = { 0 };

	take_number(fields, result, "size");
	take_flag(fields, result, "truncated");
	buffer_add(&content, fields->next,
		   MIN((size_t)(fields->end - fields->next), request->limit));
	fields->next += content.size;

	json_t *transcript = json_copy(result);

	json_object_set_new(transcript, "content", head_tail_of(&content));
	json_set_bytes(result, "content", &content);
	return transcript;
}

int file_answer_read(const struct file_request *request, const struct buffer *answer,
		     json_t **result, struct error *err)
{
	struct fields fields = { buffer_text(answer), buffer_text(answer) + answer->size };
	owned(json) json = json_object();
	json_t *transcript = NULL;

	switch (request->operation) {
	case FILE_READ:
		transcript = take_content(&fields, request, json);
		break;
	case FILE_WRITE:
		json_object_set_new(json, "size", json_integer((json_int_t)request->content.size));
		transcript = json_copy(json);
		break;
	case FILE_EDIT:
		take_number(&fields, json, "replaced");
		transcript = json_copy(json);
		break;
	case FILE_LIST:
	case FILE_SEARCH:
		transcript = take_results(&fields, request, json);
		break;
	case FILE_COPY_IN:
	case FILE_COPY_OUT:
		abort();
	}
	json_object_set_new(json, "transcript", transcript);
	if (fields.is_malformed || fields.next != fields.end)
		return error_set(err, FAULT_INPUT, "the answer from inside the stack is malformed");
	*result = take(json);
	return 0;
}

static char *first_line(const char *text)
{
	owned(char) line = text_slice(text, MIN(strcspn(text, "\n"), (size_t)MESSAGE_MAX));

	return text_one_line(line);
}

json_t *file_answer_totals(const char *errors)
{
	owned(char) line = first_line(errors);
	scoped(strings) words = { 0 };
	uint64_t files = 0, size = 0;

	strings_split(&words, line, " ");
	if (words.count != 4 || !text_to_number(words.items[0], INT64_MAX, &files) ||
	    !text_to_number(words.items[2], INT64_MAX, &size))
		return json_object();
	return json_pack("{sI sI}", "files", (json_int_t)files, "size", (json_int_t)size);
}

int file_answer_failure(int status, const char *errors, const char *cause, struct error *err)
{
	const char *rest = strchrnul(errors, '\n');
	owned(char) text = first_line(errors);
	owned(char) hint = first_line(*rest ? rest + 1 : rest);
	int fault = status - FILEOPS_EXIT_FAULT;

	if (cause)
		return error_set(err, FAULT_INPUT, "the file operation was ended: %s", cause);
	if (fault < FAULT_TRANSIENT || fault > FAULT_USAGE)
		return error_set(err, FAULT_INPUT, "the file operation ended with status %d%s%s",
				 status, *text ? ": " : "", text);
	error_set(err, (enum fault)fault, "%s", text);
	return *hint ? error_hint(err, "%s", hint) : -1;
}

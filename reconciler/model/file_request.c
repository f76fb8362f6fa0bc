#include "model/file_request.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "base/fileops.h"
#include "base/head_tail.h"
#include "base/json_bytes.h"
#include "base/json_members.h"
#include "base/text.h"

struct range {
	uint64_t least, usual, most;
};

static const struct range OFFSETS = { 0, 0, INT64_MAX };
static const struct range READ_LIMITS = { 1, 1 << 20, FILEOPS_READ_MAX };
static const struct range DEPTHS = { 1, 1, 100 };
static const struct range LIST_LIMITS = { 1, 1000, 10000 };
static const struct range SEARCH_LIMITS = { 1, 100, 10000 };

const char *file_operation_name(enum file_operation operation)
{
	static const char *const names[] = {
		[FILE_READ] = "read",	      [FILE_WRITE] = "write",	[FILE_EDIT] = "edit",
		[FILE_LIST] = "list",	      [FILE_SEARCH] = "search", [FILE_COPY_IN] = "copy-in",
		[FILE_COPY_OUT] = "copy-out",
	};

	return names[operation];
}

bool file_operation_streams(enum file_operation operation)
{
	return operation == FILE_COPY_IN || operation == FILE_COPY_OUT;
}

static int read_number(const json_t *json, const char *key, struct range range, uint64_t *number,
		       struct error *err)
{
	const json_t *value = json_object_get(json, key);
	const bool given = json_is_given(json, key);

	*number = given ? (uint64_t)json_integer_value(value) : range.usual;
	if (!given || (json_is_integer(value) && *number >= range.least && *number <= range.most))
		return 0;
	return error_set(err, FAULT_USAGE, "'%s' takes a number from %" PRIu64 " to %" PRIu64, key,
			 range.least, range.most);
}

static int read_text(const json_t *json, const char *key, const char **text, struct error *err)
{
	*text = json_get_text(json, key);
	if (!json_is_given(json, key) || (*text && strlen(*text) < PATH_MAX))
		return 0;
	return error_set(err, FAULT_USAGE, "'%s' takes a string of less than %d bytes", key,
			 PATH_MAX);
}

static bool has_bytes(const json_t *json, const char *key)
{
	owned(char) encoded_key = text_format("%s_base64", key);

	return json_is_given(json, key) || json_is_given(json, encoded_key);
}

/* An absent member must not count as empty, or a misspelling would empty a file. */
static int need_bytes(const json_t *json, const char *key, struct buffer *into, struct error *err)
{
	if (!has_bytes(json, key))
		return error_set(err, FAULT_USAGE, "the request needs '%s', as a string", key);
	return json_get_bytes(json, key, into, err);
}

/* Without a `usual` path, the member is required. */
static int read_path(const json_t *json, const char *key, const char *usual, char **path,
		     struct error *err)
{
	scoped(buffer) bytes = { 0 };

	if (usual && !has_bytes(json, key))
		buffer_add_text(&bytes, usual);
	else if (need_bytes(json, key, &bytes, err) < 0)
		return -1;
	if (bytes.size == 0 || bytes.size >= PATH_MAX || strlen(bytes.data) != bytes.size)
		return error_set(err, FAULT_USAGE, "'%s' takes from 1 to %d bytes, without a NUL",
				 key, PATH_MAX - 1);
	*path = buffer_take(&bytes);
	return 0;
}

static int read_edit(const json_t *json, struct file_request *request, struct error *err)
{
	if (need_bytes(json, "old", &request->old, err) < 0 ||
	    need_bytes(json, "new", &request->content, err) < 0)
		return -1;
	if (request->old.size == 0)
		return error_set(err, FAULT_USAGE, "'old' is empty; give the text to replace");
	return json_allow_flag(json, "all", &request->all, err);
}

static int read_search(const json_t *json, struct file_request *request, struct error *err)
{
	if (read_text(json, "pattern", &request->pattern, err) < 0 ||
	    read_text(json, "glob", &request->glob, err) < 0)
		return -1;
	if (!request->pattern)
		return error_set(err, FAULT_USAGE, "the request needs 'pattern', as a string");
	return read_number(json, "limit", SEARCH_LIMITS, &request->limit, err);
}

static int read_top_name(const json_t *json, char **name, struct error *err)
{
	if (read_path(json, "name", ".", name, err) < 0)
		return -1;
	if (strchr(*name, '/') || text_equal(*name, ".."))
		return error_set(err, FAULT_USAGE, "'name' takes the name of a file, not a path");
	return 0;
}

int file_request_from_json(enum file_operation operation, const json_t *json,
			   struct file_request *request, struct error *err)
{
	bool walks = operation == FILE_LIST || operation == FILE_SEARCH;

	request->operation = operation;
	if (read_path(json, "path", walks ? "." : NULL, &request->path, err) < 0 ||
	    read_text(json, "service", &request->service, err) < 0 ||
	    json_allow_flag(json, "root", &request->root, err) < 0)
		return -1;
	switch (operation) {
	case FILE_READ:
		if (read_number(json, "offset", OFFSETS, &request->offset, err) < 0)
			return -1;
		return read_number(json, "limit", READ_LIMITS, &request->limit, err);
	case FILE_WRITE:
		return need_bytes(json, "content", &request->content, err);
	case FILE_EDIT:
		return read_edit(json, request, err);
	case FILE_LIST:
		if (read_number(json, "depth", DEPTHS, &request->depth, err) < 0)
			return -1;
		return read_number(json, "limit", LIST_LIMITS, &request->limit, err);
	case FILE_SEARCH:
		return read_search(json, request, err);
	case FILE_COPY_IN:
		return read_top_name(json, &request->top_name, err);
	case FILE_COPY_OUT:
		if (has_bytes(json, "name"))
			return error_set(err, FAULT_USAGE, "'name' is only for the direction 'in'");
		return 0;
	}
	abort();
}

void file_request_argv(const struct file_request *request, struct strings *argv)
{
	strings_add_many(argv, FILEOPS_PROGRAM, file_operation_name(request->operation),
			 request->path);
	switch (request->operation) {
	case FILE_READ:
		strings_addf(argv, "%" PRIu64, request->offset);
		strings_addf(argv, "%" PRIu64, request->limit);
		break;
	case FILE_WRITE:
	case FILE_COPY_OUT:
		break;
	case FILE_COPY_IN:
		strings_add(argv, request->top_name);
		break;
	case FILE_EDIT:
		strings_addf(argv, "%zu", request->old.size);
		strings_add(argv, request->all ? "all" : "one");
		break;
	case FILE_LIST:
		strings_addf(argv, "%" PRIu64, request->depth);
		strings_addf(argv, "%" PRIu64, request->limit);
		break;
	case FILE_SEARCH:
		strings_add_many(argv, request->pattern, request->glob ? request->glob : "");
		strings_addf(argv, "%" PRIu64, request->limit);
		break;
	}
}

void file_request_input(const struct file_request *request, struct buffer *input)
{
	buffer_add(input, buffer_text(&request->old), request->old.size);
	buffer_add(input, buffer_text(&request->content), request->content.size);
}

json_t *file_request_transcript(const struct file_request *request)
{
	json_t *entry = json_pack("{ss so ss* sb ss* ss*}", "kind",
				  file_operation_name(request->operation), "path",
				  json_text(request->path), "service", request->service, "root",
				  request->root, "pattern", request->pattern, "glob",
				  request->glob);

	if (request->top_name)
		json_object_set_new(entry, "name", json_text(request->top_name));
	if (request->offset)
		json_object_set_new(entry, "offset", json_integer((json_int_t)request->offset));
	if (request->operation == FILE_WRITE)
		json_object_set_new(entry, "content", head_tail_of(&request->content));
	if (request->operation == FILE_EDIT) {
		json_object_set_new(entry, "old", head_tail_of(&request->old));
		json_object_set_new(entry, "new", head_tail_of(&request->content));
	}
	return entry;
}

void file_request_release(struct file_request *request)
{
	free(request->path);
	free(request->top_name);
	buffer_release(&request->content);
	buffer_release(&request->old);
}

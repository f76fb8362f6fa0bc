#include "model/request.h"

#include "base/text.h"
#include "model/codec.h"

/* From version 2, the trail has digests in place of the values of `env`. */
enum { REQUEST_VERSION = 2 };

/* The rows with keys make up `x-request`. */
static const struct codec_field stack_request_fields[] = {
	{ NULL, &codec_text, offsetof(struct stack_request, name) },
	{ "id", &codec_hex, offsetof(struct stack_request, id), CODEC_REQUIRED },
	{ "actor", &codec_text, offsetof(struct stack_request, actor), CODEC_REQUIRED },
	{ "api_key", &codec_text, offsetof(struct stack_request, api_key), CODEC_OMIT_EMPTY },
	{ "basis", &codec_hex, offsetof(struct stack_request, basis), CODEC_REQUIRED },
	{ "revision", &codec_hex, offsetof(struct stack_request, revision), CODEC_REQUIRED },
	{ "commits", &codec_pairs, offsetof(struct stack_request, commits), CODEC_OMIT_EMPTY },
	{ "checkout", &codec_bool, offsetof(struct stack_request, checkout), CODEC_OMIT_EMPTY },
	{ "is_check", &codec_bool, offsetof(struct stack_request, is_check), CODEC_OMIT_EMPTY },
	{ "is_fork", &codec_bool, offsetof(struct stack_request, is_fork), CODEC_OMIT_EMPTY },
	{ "fork_of", &codec_text, offsetof(struct stack_request, fork_of), CODEC_OMIT_EMPTY },
	{ "fork", &codec_fork_source, offsetof(struct stack_request, fork), CODEC_OMIT_EMPTY },
	{ NULL, &codec_json, offsetof(struct stack_request, document) },
	{ 0 },
};

static const struct codec codec_stack_request = { CODEC_STRUCT(stack_request, stack_request_fields),
						  .version = REQUEST_VERSION };

void stack_request_free(struct stack_request *request)
{
	if (request)
		codec_release(&codec_stack_request, request);
	free(request);
}

char *stack_request_path(const char *name)
{
	return text_format(REQUEST_DIRECTORY "%s.yaml", name);
}

json_t *stack_request_to_json(const struct stack_request *request)
{
	json_t *json = json_deep_copy(request->document);

	json_object_set_new(json, REQUEST_METADATA, codec_write(&codec_stack_request, request));
	return json;
}

int stack_request_from_json(const json_t *json, struct stack_request **out, struct error *err)
{
	owned(stack_request) request = xalloc(sizeof(*request));

	if (codec_read_struct(&codec_stack_request, json_object_get(json, REQUEST_METADATA),
			      request, err) < 0)
		return -1;
	if (codec_read(&codec_text, json_object_get(json, "name"), &request->name, err) < 0)
		return error_wrap(err, "'name'");
	request->document = json_deep_copy(json);
	json_object_del(request->document, REQUEST_METADATA);
	*out = take(request);
	return 0;
}

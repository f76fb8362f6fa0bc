#include "model/request.h"

#include "base/text.h"

/* From version 2, the trail has digests in place of the values of `env`. */
enum { REQUEST_VERSION = 2 };

void stack_request_free(struct stack_request *request)
{
	if (!request)
		return;
	free(request->name);
	free(request->id);
	free(request->actor);
	free(request->api_key);
	free(request->basis);
	free(request->revision);
	json_decref(request->document);
	free(request);
}

char *stack_request_path(const char *name)
{
	return text_format(REQUEST_DIRECTORY "%s.yaml", name);
}

json_t *stack_request_to_json(const struct stack_request *request)
{
	json_t *json = json_deep_copy(request->document);

	json_object_set_new(json, REQUEST_PARTICULARS,
			    json_pack("{si ss so ss* ss ss}", "version", REQUEST_VERSION, "id",
				      request->id, "actor", json_text(request->actor), "api_key",
				      request->api_key, "basis", request->basis, "revision",
				      request->revision));
	return json;
}

int stack_request_from_json(const json_t *json, struct stack_request **out, struct error *err)
{
	const json_t *particulars = json_object_get(json, REQUEST_PARTICULARS);
	owned(stack_request) request = xalloc(sizeof(*request));

	if (json_check_version(particulars, REQUEST_VERSION, err) < 0)
		return -1;
	request->name = text_copy(json_get_text(json, "name"));
	request->id = text_copy(json_get_text(particulars, "id"));
	request->actor = text_copy(json_get_text(particulars, "actor"));
	request->api_key = text_copy(json_get_text(particulars, "api_key"));
	request->basis = text_copy(json_get_text(particulars, "basis"));
	request->revision = text_copy(json_get_text(particulars, "revision"));
	request->document = json_deep_copy(json);
	json_object_del(request->document, REQUEST_PARTICULARS);
	if (!request->name || !request->actor || !text_is_hex(request->id) ||
	    !text_is_hex(request->basis) || !text_is_hex(request->revision))
		return error_set(err, FAULT_INPUT, "the request is incomplete");
	*out = take(request);
	return 0;
}

#include "api/json_body.h"

#include "api/messages.h"

static enum MHD_Result add_argument(void *query, enum MHD_ValueKind kind UNUSED, const char *key,
				    const char *value)
{
	json_object_set_new(query, key, json_text(value));
	return MHD_YES;
}

static int parse(struct MHD_Connection *http, bool is_get, const struct buffer *text, json_t **body,
		 struct error *err)
{
	if (is_get) {
		*body = json_object();
		MHD_get_connection_values(http, MHD_GET_ARGUMENT_KIND, add_argument, *body);
		return 0;
	}
	/* If the query were ignored, "?dry_run=true" would have the real thing done. */
	if (MHD_get_connection_values(http, MHD_GET_ARGUMENT_KIND, NULL, NULL) > 0)
		return error_set(err, FAULT_USAGE,
				 "only a GET takes a query; send JSON in the body");
	if (text->size == 0)
		*body = json_object();
	else if (api_parse_json(text->data, text->size, body, err) < 0)
		return error_set(err, FAULT_USAGE, "the request holds %s", err->text);
	if (!json_is_object(*body))
		return error_set(err, FAULT_USAGE, "the request is not an object");
	return 0;
}

char *json_body_rewrite(struct MHD_Connection *http, bool is_get, const struct buffer *body,
			struct error *err)
{
	owned(json) parsed = NULL;

	if (parse(http, is_get, body, &parsed, err) < 0)
		return NULL;

	char *text = json_dumps(parsed, JSON_COMPACT);

	if (!text)
		out_of_memory();
	return text;
}

#include "api/http_response.h"

#include "base/text.h"

void http_response_release(struct http_response *response)
{
	free(response->type);
	buffer_release(&response->body);
	pairs_release(&response->headers);
}

void http_response_set_answer(struct http_response *response, struct api_message *answer)
{
	http_response_release(response);
	*response = (struct http_response){ (unsigned)json_get_number(answer->fields, "status"),
					    text_copy(json_get_text(answer->fields, "type")),
					    answer->payload };
	answer->payload = (struct buffer){ 0 };
}

void http_response_set_refusal(struct http_response *response, unsigned status, const char *text)
{
	owned(char) refusal = api_format_refusal(text, NULL, NULL);

	http_response_release(response);
	*response = (struct http_response){ status, text_copy("application/json") };
	buffer_add_text(&response->body, refusal);
}

enum MHD_Result http_response_queue(struct MHD_Response *made, unsigned status,
				    struct MHD_Connection *http)
{
	MHD_add_response_header(made, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");

	enum MHD_Result result = MHD_queue_response(http, status, made);

	MHD_destroy_response(made);
	return result;
}

enum MHD_Result http_response_send(struct http_response *response, struct MHD_Connection *http)
{
	size_t size = response->body.size;
	struct MHD_Response *made = MHD_create_response_from_buffer(size,
								    buffer_take(&response->body),
								    MHD_RESPMEM_MUST_FREE);

	if (!made)
		out_of_memory();
	if (response->type)
		MHD_add_response_header(made, MHD_HTTP_HEADER_CONTENT_TYPE, response->type);
	list_each (header, &response->headers)
		MHD_add_response_header(made, header->key, header->value);
	if (response->status == MHD_HTTP_UNAUTHORIZED)
		MHD_add_response_header(made, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer");
	if (response->status == MHD_HTTP_METHOD_NOT_ALLOWED)
		MHD_add_response_header(made, MHD_HTTP_HEADER_ALLOW, MHD_HTTP_METHOD_POST);
	return http_response_queue(made, response->status, http);
}

#include "api/webhook_body.h"

#include <microhttpd.h>
#include <string.h>

#include "base/text.h"
#include "identity/hmac.h"

enum {
	/* The reconciler gets only this much of the start of the body, called its opening. */
	OPENING_MAX = 256,
	/* A longer body is hashed but not kept, and so names no repository. */
	KEPT_MAX = 256 << 10,
	FULL_NAME_MAX = 256,
};

struct webhook_body {
	struct {
		struct hmac **items; /* one for each secret */
		size_t count;
	} hmacs;
	struct buffer kept;
};

int webhook_body_new(const struct api_message *admit, struct webhook_body **out, struct error *err)
{
	owned(webhook_body) body = xalloc(sizeof(*body));
	struct buffer secret = { admit->payload.data };

	json_each (size, json_object_get(admit->fields, "secret_sizes")) {
		secret.data += secret.size;
		secret.size = (size_t)json_integer_value(size);
		if (hmac_new(&secret, list_add(&body->hmacs), err) < 0)
			return -1;
	}
	*out = take(body);
	return 0;
}

void webhook_body_free(struct webhook_body *body)
{
	if (!body)
		return;
	list_each (hmac, &body->hmacs)
		hmac_free(*hmac);
	free(body->hmacs.items);
	buffer_release(&body->kept);
	free(body);
}

void webhook_body_add(struct webhook_body *body, const char *piece, size_t size)
{
	list_each (hmac, &body->hmacs)
		hmac_add(*hmac, piece, size);
	buffer_add(&body->kept, piece, MIN(size, KEPT_MAX - body->kept.size));
}

/* A form carries the JSON in its field "payload". */
static char *decode(const char *body)
{
	const char *encoded = text_after(body, "payload=");
	char *json = text_copy(encoded ? encoded : body);

	if (encoded) {
		for (char *plus = json; (plus = strchr(plus, '+'));)
			*plus = ' ';
		MHD_http_unescape(json);
	}
	/* The text may be cut inside a character, and only ASCII is looked at. */
	for (char *byte = json; *byte; byte++)
		if ((unsigned char)*byte > 127)
			*byte = '?';
	return json;
}

/* OWNER/NAME where GitHub and Gitea put it, or null. */
static json_t *find_repository(const char *text)
{
	scoped(error) ignored = { 0 };
	owned(json) event = NULL;

	if (api_parse_json(text, strlen(text), &event, &ignored) < 0)
		return json_null();

	const char *name = json_get_text(json_object_get(event, "repository"), "full_name");

	return json_text(name && strlen(name) <= FULL_NAME_MAX ? name : NULL);
}

json_t *webhook_body_finish(struct webhook_body *body, const char *signature)
{
	bool matches = false;

	list_each (hmac, &body->hmacs)
		matches |= hmac_matches(*hmac, signature);
	if (!matches)
		return json_pack("{sb}", "signed", false);

	owned(char) text = decode(buffer_text(&body->kept));

	return json_pack("{sb ss% so}", "signed", true, "opening", text,
			 MIN(strlen(text), (size_t)OPENING_MAX), "repository",
			 find_repository(text));
}

/* Checks the signature of a webhook, and finds what little the reconciler needs from its body. */
#pragma once

#include "api/messages.h"

struct webhook_body;

/* Takes the secrets from a MESSAGE_ADMIT. */
int webhook_body_new(const struct api_message *admit, struct webhook_body **out, struct error *err);
/* Takes NULL. */
void webhook_body_free(struct webhook_body *body);
DEFINE_OWNED(webhook_body)

void webhook_body_add(struct webhook_body *body, const char *piece, size_t size);
/* Call it once, after the last piece. Returns the fields of the MESSAGE_BODY. */
json_t *webhook_body_finish(struct webhook_body *body, const char *signature);

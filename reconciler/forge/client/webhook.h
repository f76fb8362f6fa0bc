/* Posts a notification. It needs no forge, only this program's user and its HTTP client. */
#pragma once

#include "base/json.h"

/*
 * The request "notify": {url, headers: ["Name: value"], body} -> {status}. Any status is a success.
 * Nothing else of the answer is passed on, and no error holds a part of the URL.
 */
int webhook_post(const json_t *arguments, json_t **result, struct error *err);

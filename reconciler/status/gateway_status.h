/* What `status` shows of a stack's gateways. */
#pragma once

#include "node/node.h"

/* An array with each gateway's name, URL, address inside the stack, and use of its budget. */
json_t *gateway_status(const struct node *node, const struct record *record);

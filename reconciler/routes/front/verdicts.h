/* Makes the reconciler's answers to the front's check. api/front/protocol.h describes them. */
#pragma once

#include "api/front/protocol.h"
#include "routes/parts.h"

json_t *verdict_new(enum verdict kind);
/* For a visit that cannot be judged until the forge has been asked about that session. */
json_t *verdict_undecided(const char *session_id);
/* For a visitor who is not let in. */
json_t *verdict_refusing(const struct route_parts *parts, enum verdict kind);

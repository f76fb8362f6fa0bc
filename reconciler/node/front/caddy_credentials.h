/* Keeps Paddock's own credentials from the stacks, which may run code that nobody has reviewed. */
#pragma once

#include "base/json.h"

/*
 * A handler that removes passes, the header Paddock-Authorization, and an Authorization with an API
 * key, a session or a token of the API. An application's own cookies and tokens stay.
 */
json_t *caddy_remove_credentials(void);

/* The routes that make, list and revoke shares. The trail has each, without its secret. */
#pragma once

#include "routes/call.h"

route_handler post_share, get_shares, delete_share;

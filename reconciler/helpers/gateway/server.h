/* The stack's side of the gateways, served by libmicrohttpd with a thread for each connection. */
#pragma once

#include <microhttpd.h>

/* It has no listening socket, so pass it connections with MHD_add_connection(). NULL on failure. */
struct MHD_Daemon *server_start(void);

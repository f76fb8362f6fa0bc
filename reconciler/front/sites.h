/* The host names that the front serves, and what each leads to. */
#pragma once

#include "base/map.h"

struct site {
	char *name; /* the host name, in lower case */
	char *url;  /* "https://", the name and, unless it is 443, the port */
	char *stack;
	char *service;
	char *port;	 /* the name of the published port: the service's, or SERVICE-NAME */
	bool is_domain;	 /* it comes from `domains`, and not from the host's `url` */
	bool is_private; /* a visitor needs a pass or a token */
};

/*
 * How the reconciler tells Caddy of a site. Each host name has a directory with one empty file:
 *
 *	DATA/front/sites/v1/NAME/GATE.PORT--STACK[.domain]
 *
 * The file's name says both who may enter and which ingress socket the site leads to, so Caddy
 * never sees one change without the other. Changing it is a rename, which writes no data.
 * front/site_files.h writes the files, and node/front/caddy_routes.h looks for them.
 */
#pragma once

#include "model/layout.h"

#define SITE_FILES LAYOUT_FRONT "/sites/v1"
/* The name is one of the stack's `domains`. Any other goes when the host's `url` changes. */
#define SITE_DOMAIN_SUFFIX ".domain"

#define SITE_GATE_OPEN "open"	    /* requests go straight to the stack */
#define SITE_GATE_CHECKED "checked" /* the API is asked first, if it can be reached */
#define SITE_GATE_PRIVATE "private" /* the API must let each request through */

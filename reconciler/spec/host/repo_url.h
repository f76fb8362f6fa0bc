/* What the URL of a repository tells about the server that has it. */
#pragma once

#include "base/strings.h"

/* The parts of an http, https, ssh or USER@HOST:PATH URL. */
struct repo_url {
	char *site;		 /* its web server, such as https://HOST; NULL for any other URL */
	struct strings segments; /* of the path */
	bool is_http;		 /* or https; otherwise `site` is a guess */
};

void repo_url_split(const char *url, struct repo_url *parts);
void repo_url_release(struct repo_url *parts);

/* OWNER/NAME, for the caller to free; NULL if the URL has no site, or too short a path. */
char *repo_url_full_name(const struct repo_url *parts);
/*
 * Whether `other` is on the server of `known`. An HTTP URL, to which git would send a token, must
 * agree in scheme, host, port and the path above OWNER/NAME. For SSH the host's name decides.
 */
bool repo_url_shares_server(const struct repo_url *known, const struct repo_url *other);

/* The host names that the front serves, and what each leads to. Nothing here does I/O. */
#pragma once

#include "base/map.h"

struct config;
struct desired;

struct site {
	char *name; /* the host name, in lower case */
	char *url;  /* "https://", the name and, unless it is 443, the port */
	char *stack;
	char *service;
	char *port;	   /* the name of the published port: the service's, or SERVICE-NAME */
	bool is_domain;	   /* it comes from `domains`, and not from the host's `url` */
	bool is_private;   /* a visitor needs a pass or a token */
	bool is_temporary; /* its stack is, so it is checked even if it is public */
};

/* Its flags are false and its `service` is the port's name, until the caller knows better. */
struct site *site_new(const struct config *config, const char *name, const char *stack,
		      const char *port);
void site_free(struct site *site);

/* What the sites follow from. */
struct site_sources {
	const struct config *config;
	const struct map *records;
	const struct desired *desired; /* NULL while Git has not been read */
	bool awaits_git;	       /* it has not, and the first fetch is still under way */
	const struct map *previous;    /* the sites until now */
};

/* Fills an empty map with name -> struct site. The caller frees the sites. */
void sites_collect(const struct site_sources *sources, struct map *sites);

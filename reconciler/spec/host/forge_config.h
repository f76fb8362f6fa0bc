/* The keys `forge` and `listen` of the host's file. */
#pragma once

#include "base/json.h"

/* GitHub ends the login of an App with this. */
#define FORGE_BOT_SUFFIX "[bot]"

struct type;

enum forge_kind { FORGE_NONE, FORGE_GITHUB, FORGE_GITEA };

struct forge_config {
	enum forge_kind kind;
	char *api;	  /* the base URL, with no final slash; NULL to derive it from `repo` */
	char *repository; /* OWNER/NAME; NULL likewise */
	char *app_id, *key_file; /* GitHub */
	char *token_file;	 /* Gitea */
	char *webhook_secret_file;
	bool forks;
	struct strings bots; /* whose pull requests are trusted as a person's are */
};

extern const struct type type_forge;  /* struct forge_config */
extern const struct type type_listen; /* char *: ADDRESS:PORT, with an IPv6 address in brackets */
extern const struct type type_host_path; /* char *: an absolute path on the host */

/* Takes HOST or HOST:PORT. */
bool authority_is_loopback(const char *authority);

/*
 * Fills in `api` and `repository`, where they are NULL, from the repository's URL:
 * http, https, ssh or USER@HOST:PATH.
 */
int forge_config_complete(struct forge_config *config, const char *repo, struct error *err);
/* The forge's web address, as it follows from a complete config's `api`. The caller frees it. */
char *forge_config_site(const struct forge_config *config);
void forge_config_copy(struct forge_config *copy, const struct forge_config *config);
/*
 * Gives the repository at `url` the forge of the one at `host_url`, with its own OWNER/NAME.
 * Returns false, and leaves the config as it is, unless that forge's server has both.
 */
bool forge_config_inherit(struct forge_config *config, const char *url,
			  const struct forge_config *host, const char *host_url);

/* The JSON names the files of keys and tokens, and holds no secret itself. */
json_t *forge_config_to_json(const struct forge_config *config);
int forge_config_from_json(const json_t *json, struct forge_config *config, struct error *err);
void forge_config_release(struct forge_config *config);

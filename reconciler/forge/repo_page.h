/* A repository's page on its forge, and the URLs below it that people open in a browser. */
#pragma once

#include "spec/host/config.h"

struct repo_page {
	enum forge_kind kind;
	char *url;	  /* without credentials or a final slash; NULL if there is no such page */
	char *site, *api; /* where browsers and Paddock reach its forge */
};

/* `repo` is the URL that git fetches from. */
struct repo_page repo_page_of_main(const struct config *config, const char *repo);
/* For one of the host's `repos`, whose config need not be complete. */
struct repo_page repo_page_of_other(const struct repo_page *main, const struct forge_config *config,
				    const char *repo);
void repo_page_release(struct repo_page *page);

/* The caller frees what these return. It is NULL if there is no page, or an argument is 0. */
char *repo_page_pull(const struct repo_page *page, unsigned number);
char *repo_page_commits(const struct repo_page *page); /* a commit's id is to be appended */
char *repo_page_file_at_commit(const struct repo_page *page, const char *commit, const char *path);
char *repo_page_file_on_branch(const struct repo_page *page, const char *branch, const char *path);

/*
 * What a host says on a pull request: a comment and a commit status. A forge limits writes,
 * so the text depends on neither the time nor the main branch's revision.
 */
#pragma once

#include "forge/deploy_status.h"
#include "model/proposal.h"
#include "model/pull.h"

/* In bytes. The first leaves room below GitHub's 65,536 for the host's marker. */
enum { COMMENT_MAX = 65000, DESCRIPTION_MAX = 140 };

/* What a comment is composed from. */
struct comment_facts {
	const char *host;
	const struct pull *pull;
	const struct proposal *proposal;
	const json_t *plan;  /* as plan_explain() gives it; NULL on a conflict or a failure */
	const char *failure; /* why the pull request could not be read, or NULL */
	/*
	 * Each preview as `status` shows it. It has `outdated` while it has yet to try this head,
	 * and `runs_earlier` if it has been rolled back, or kept at an earlier one.
	 */
	const json_t *previews;
	bool links_console; /* people can open each preview's `console_url` */
};

struct comment {
	char *text;
	bool idle;	   /* it says only that nothing changes, which is worth no new comment */
	const char *state; /* pending, success, failure or error; NULL leaves the status as it is */
	char *description;
	/* Of a failed preview's page in the console, or a web service or site that is ready; or
	 * NULL. */
	char *url;
};

void comment_compose(const struct comment_facts *facts, struct comment *comment);
/* For a pull request that is closed, once nothing of it runs. */
void comment_compose_closed(const char *host, struct comment *comment);
/* For one that was merged as that commit. `deploy` is NULL until the host has fetched it. */
void comment_compose_merged(const char *host, const char *commit,
			    const struct deploy_status *deploy, bool previews_are_gone,
			    struct comment *comment);
void comment_release(struct comment *comment);

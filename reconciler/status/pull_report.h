/* What a host has to say on one pull request or one commit, and how much of that it has sent. */
#pragma once

#include "desired/reviews.h"
#include "forge/comment.h"
#include "loop/backoff.h"
#include "status/status.h"

/* Digests of a comment's text and of its status; NULL for none. */
struct digests {
	char *text, *status;
};

/* The comment and the status that a pull request or a commit should have, and those sent. */
struct pull_report {
	unsigned number; /* 0 for the deploy of `head`, which has only a status */
	char *head;
	char *basis; /* what `comment` was composed from; NULL once the pull request is closed */
	struct comment comment;
	struct digests wanted, sent;
	bool commented;	  /* there may be a comment of this host's */
	bool open, due;	  /* as of the last refresh; a commit is open until it is reported */
	bool knows_merge; /* since it was closed, the forge has told whether it was merged */
	char *merge;	  /* the commit by which it was, or NULL */
	struct backoff backoff;
};

void pull_report_free(struct pull_report *report);

/* Composes the comment of an open pull request. Only one that owns its head gets a status. */
void pull_report_compose(const struct status_sources *sources, const struct review *review,
			 bool owns_status, struct pull_report *report);
/* Call it after any other change to `comment`. */
void pull_report_update_digests(struct pull_report *report);

/* It is closed, and the forge has yet to tell whether it was merged. */
bool pull_report_needs_merge(const struct pull_report *report);
bool pull_report_needs_comment(const struct pull_report *report);
bool pull_report_needs_status(const struct pull_report *report);

/* What a host says about the deploy of a commit of the main branch. */
#pragma once

enum deploy_state { DEPLOY_PENDING, DEPLOY_SUCCESS, DEPLOY_FAILURE, DEPLOY_ERROR };

/* In the order of the enum, and as the forges name the states of a commit status. */
#define DEPLOY_STATE_NAMES \
	{ \
		"pending", "success", "failure", "error" \
	}

struct deploy_status {
	enum deploy_state state;
	char *description; /* may hold text from a spec */
};

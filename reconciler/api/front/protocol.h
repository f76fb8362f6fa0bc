/*
 * The front's check, as paddock-api and the reconciler speak of it.
 *
 * Before Caddy passes a request on to a stack, it sends the request's headers to FRONT_CHECK_PATH.
 * paddock-api reduces them to a visit, which is the call's body. The reconciler answers with a
 * verdict, and paddock-api turns that into the response. So root sees no header, and writes none.
 *
 * A visit has these members. Any may be absent.
 *
 *	site		the host name
 *	step		what is asked for: one of visit_step_names
 *	code, share	from the query, for STEP_ENTER
 *	pass		the cookie that opens the site
 *	dismissed	the cookie that names the failure which the visitor has seen
 *	authorization	"Bearer " and a token
 *	from		the origin of the page that has caused the request, if it is another
 *	navigation	true for a GET that loads a browser's whole window
 *	preflight	true for a CORS preflight
 *
 * A verdict has `verdict`, which is one of verdict_names, and the members given below.
 */
#pragma once

#include <stdbool.h>

#define FRONT_CHECK_PATH "/v1/front/check"

/* On a checked site, the paths below this one are Paddock's. */
#define OWN_PATHS "/.paddock/"
#define ENTER_PATH OWN_PATHS "enter"
/* The path that the visitor wants follows it. */
#define DISMISS_PATH OWN_PATHS "anyway"

/* The prefix keeps other sites of the domain from setting them, and has Caddy remove them. */
#define PASS_COOKIE "__Host-paddock-pass"
#define DISMISSED_COOKIE "__Host-paddock-dismissed"

enum {
	VISIT_TEXT_MAX = 512, /* of each member */
	SITE_PATH_MAX = 4096, /* of the path that a visitor is led back to */
	SHARE_MAX_S = 7 * 24 * 60 * 60,
};

enum visit_step {
	STEP_STACK,   /* something of the stack's */
	STEP_ENTER,   /* ENTER_PATH */
	STEP_DISMISS, /* DISMISS_PATH */
	STEP_UNKNOWN, /* any other of the OWN_PATHS */
};

enum verdict {
	VERDICT_SERVE,	   /* the request goes on to the stack */
	VERDICT_REDIRECT,  /* {url, pass}; the pass, if there is one, is to be set */
	VERDICT_DISMISSED, /* {url, dismissed}; the url is the site's */
	VERDICT_PREFLIGHT, /* the page may send its request, which is then checked like any other */

	/* The visitor is not let in. {sign_in} is the console's URL, if there is one. */
	VERDICT_STRANGER,
	VERDICT_BAD_TOKEN, /* {reason} */
	VERDICT_WRONG_KEY,
	VERDICT_FOREIGN_PAGE,
	VERDICT_SHARE_ENDED,
	VERDICT_CODE_SPENT,
	VERDICT_NO_COOKIES,
	VERDICT_UNDECIDED, /* {awaits}, the id of the session that the forge must confirm */
	VERDICT_NOT_FOUND,

	/* The visitor is let in, but the stack does not serve. {details} is its console page. */
	VERDICT_ASLEEP,
	VERDICT_STARTING,
	VERDICT_WAITING,
	VERDICT_EXPIRED,
	VERDICT_REMOVED,
	VERDICT_FAILED, /* {reason, serves} */
};

enum { STEP_COUNT = STEP_UNKNOWN + 1, VERDICT_COUNT = VERDICT_FAILED + 1 };

extern const char *const visit_step_names[STEP_COUNT];
extern const char *const verdict_names[VERDICT_COUNT];

/* Whether a site's URL can be followed by this text, and still lead to that site. */
bool site_path_is_valid(const char *path);

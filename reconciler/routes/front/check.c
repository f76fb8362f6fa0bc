#include "routes/front/check.h"

#include "base/text.h"
#include "routes/front/entering.h"
#include "routes/front/readiness.h"
#include "routes/front/verdicts.h"
#include "routes/signin/sign_ins.h"
#include "spec/host/url_pattern.h"

struct admission {
	enum verdict verdict; /* VERDICT_SERVE if the visitor is let in */
	bool is_person;
	char *reason; /* for VERDICT_BAD_TOKEN */
	char *awaits; /* for VERDICT_UNDECIDED, the id of a session */
};

static void admission_release(struct admission *admission)
{
	free(admission->reason);
	free(admission->awaits);
}

static bool is_origin_of_stack(const struct front *front, const char *origin, const char *stack)
{
	owned(char) name = url_host_name(origin);
	const struct site *site = front_site(front, name);

	return site && text_equal(site->stack, stack) && text_equal(site->url, origin);
}

/*
 * To a browser, all previews are one site, so it sends a pass along whichever of them asks. Only a
 * navigation is harmless then: the page that caused it sees no response.
 */
static bool comes_from_foreign_page(const struct front *front, const struct site *site,
				    const json_t *visit)
{
	const char *origin = json_get_text(visit, "from");

	return origin && !json_get_flag(visit, "navigation") &&
	       !is_origin_of_stack(front, origin, site->stack);
}

static struct admission admit_by_pass(const struct passes *passes, const struct site *site,
				      const json_t *visit)
{
	const struct pass_scope scope = passes_scope(passes, site);
	scoped(grounds) grounds = { 0 };
	scoped(error) err = { 0 };

	if (!pass_read(&scope, json_get_text(visit, "pass"), &grounds))
		return (struct admission){ VERDICT_STRANGER };
	if (comes_from_foreign_page(passes->parts->front, site, visit))
		return (struct admission){ VERDICT_FOREIGN_PAGE };
	if (passes_confirm(passes, &grounds, &err) == 0)
		return (struct admission){ VERDICT_SERVE, grounds.kind == GROUNDS_SESSION };
	if (err.kind != FAULT_DENIED)
		return (struct admission){
			VERDICT_UNDECIDED, .awaits = text_copy(passes_session_of(passes, &grounds))
		};
	return (struct admission){ grounds.kind == GROUNDS_SHARE ? VERDICT_SHARE_ENDED :
								   VERDICT_STRANGER };
}

/* No browser adds a token by itself, so it does not matter which page the request comes from. */
static struct admission admit_by_token(const struct route_parts *parts, const struct site *site,
				       const char *authorization)
{
	scoped(caller) caller = { 0 };
	scoped(error) err = { 0 };

	if (caller_identify_key(parts, authorization, &caller, &err) < 0)
		return (struct admission){ VERDICT_BAD_TOKEN, .reason = take(err.text) };
	if (!caller.key_id)
		return (struct admission){
			VERDICT_BAD_TOKEN, .reason = text_copy("a session is only for the console")
		};
	if (caller_check(parts, &caller, ACCESS_VIEWER, site->stack, &err) < 0)
		return (struct admission){ VERDICT_WRONG_KEY };
	return (struct admission){ VERDICT_SERVE };
}

/* With a pass, a token that is refused is taken for the application's own. */
static struct admission admit(const struct passes *passes, const struct site *site,
			      const json_t *visit)
{
	const char *authorization = json_get_text(visit, "authorization");
	struct admission by_pass = admit_by_pass(passes, site, visit);

	if (!site->is_private)
		by_pass.verdict = VERDICT_SERVE;
	if (by_pass.verdict == VERDICT_SERVE || !authorization)
		return by_pass;

	struct admission by_token = admit_by_token(passes->parts, site, authorization);

	if (by_token.verdict == VERDICT_SERVE || by_pass.verdict == VERDICT_STRANGER) {
		admission_release(&by_pass);
		return by_token;
	}
	admission_release(&by_token);
	return by_pass;
}

/*
 * A preflight never has a cookie, and anyone can send one, so it must not reach the stack. It is
 * answered here for the stack's own pages. The request that follows needs a pass like any other.
 */
static json_t *refuse(const struct route_parts *parts, const struct site *site, const json_t *visit,
		      const struct admission *admission)
{
	if (json_get_flag(visit, "preflight") &&
	    is_origin_of_stack(parts->front, json_get_text(visit, "from"), site->stack))
		return verdict_new(VERDICT_PREFLIGHT);
	if (admission->verdict == VERDICT_UNDECIDED)
		return verdict_undecided(admission->awaits);

	json_t *verdict = verdict_refusing(parts, admission->verdict);

	json_object_set_new(verdict, "reason", json_text(admission->reason));
	return verdict;
}

static json_t *judge(struct passes *passes, const json_t *visit)
{
	const struct site *site = front_site(passes->parts->front, json_get_text(visit, "site"));
	int step = text_index(json_get_text(visit, "step"), visit_step_names, STEP_COUNT);

	if (!site || step < 0 || step == STEP_UNKNOWN)
		return verdict_new(VERDICT_NOT_FOUND);
	if (step == STEP_ENTER)
		return entering_judge(passes, site, visit);

	scoped(admission) admission = admit(passes, site, visit);

	if (admission.verdict != VERDICT_SERVE)
		return refuse(passes->parts, site, visit, &admission);
	if (step == STEP_DISMISS)
		return readiness_dismiss(passes, site);
	return readiness_judge(passes, site,
			       &(struct visitor){ json_get_flag(visit, "navigation"),
						  admission.is_person,
						  json_get_text(visit, "dismissed") });
}

/* A check that waits for the forge to say whether a person still has access. */
struct waiting_check {
	struct passes *passes;
	json_t *visit;
	struct reply reply;
};

static void on_forge_asked(void *context, const json_t *result UNUSED, const struct error *failure)
{
	struct waiting_check *check = context;

	if (failure)
		reply_error(&check->reply, failure);
	else if (check->passes->parts->stopping)
		reply_stopping(&check->reply);
	else
		reply_result(&check->reply, judge(check->passes, check->visit));
	json_decref(check->visit);
	free(check);
}

static void await_forge(const struct call *call, const char *session_id)
{
	struct waiting_check *check = xalloc(sizeof(*check));

	*check = (struct waiting_check){ call->parts->passes, json_incref((json_t *)call->body),
					 call->reply };
	sign_ins_await(call->parts->sign_ins, session_id,
		       (struct reply){ on_forge_asked, .context = check });
}

int get_front_check(const struct call *call, struct error *err UNUSED)
{
	owned(json) verdict = judge(call->parts->passes, call->body);
	const char *awaited = json_get_text(verdict, "awaits");

	if (awaited)
		await_forge(call, awaited);
	else
		reply_result(&call->reply, take(verdict));
	return 0;
}

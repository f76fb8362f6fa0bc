#include "routes/front/entering.h"

#include "base/text.h"
#include "routes/front/verdicts.h"

/* With the last stop, that makes 14 redirects. Some browsers follow no more than 16. */
enum { SITES_MAX = 12 };

/*
 * An entry at a name of the host's pattern leaves the stack's domains out. Their DNS records may
 * not exist yet, and a name that cannot be reached would end the entry on an error.
 */
static void list_stops(const struct front *front, const struct site *first, struct strings *stops)
{
	scoped(map) sites = { 0 };

	front_sites_of(front, first->stack, &sites);
	strings_add(stops, first->name);
	list_each (entry, &sites) {
		const struct site *site = entry->value;

		if (stops->count < SITES_MAX && (first->is_domain || !site->is_domain))
			strings_add_once(stops, site->name);
	}
	strings_add(stops, first->name);
}

static struct site_entry *begin(const struct passes *passes, const struct site *site,
				enum grounds_kind kind, const char *id, const char *path)
{
	struct site_entry *entry = xalloc(sizeof(*entry));

	*entry = (struct site_entry){ { kind, text_copy(id) },
				      text_copy(passes_scope(passes, site).incarnation),
				      .path = text_copy(path) };
	list_stops(passes->parts->front, site, &entry->stops);
	return entry;
}

/* Takes the entry, whose next stop is that site. */
static json_t *url_of_stop(struct passes *passes, const struct site *site, struct site_entry *entry)
{
	owned(char) code = codes_issue(&passes->codes, entry);

	return json_sprintf("%s" ENTER_PATH "?code=%s", site->url, code);
}

int post_pass(const struct call *call, struct error *err)
{
	struct passes *passes = call->parts->passes;
	const char *name = NULL, *path = "/";

	if (!call->caller->session_id) {
		error_set(err, FAULT_DENIED, "only a person who has signed in gets a pass");
		return error_hint(err,
				  "send a key's token to the site itself, or use 'paddock share'");
	}
	if (json_need_text(call->body, "site", &name, err) < 0 ||
	    json_allow_text(call->body, "path", &path, err) < 0)
		return -1;
	if (!site_path_is_valid(path))
		return error_set(err, FAULT_USAGE,
				 "'path' takes a URL's path that starts with one '/', "
				 "in up to %d characters",
				 SITE_PATH_MAX);

	const struct site *site = front_site(call->parts->front, name);

	if (!site)
		return error_set(err, FAULT_MISSING, "this host has no site '%.253s'", name);
	/* A pass must outlast the reconciler, so the secret that signs it is stored first. */
	if (!passes->shares->has_file && shares_save(passes->shares, err) < 0)
		return -1;

	json_t *url = site->is_private || site->is_temporary ?
			      url_of_stop(passes, site,
					  begin(passes, site, GROUNDS_SESSION,
						call->caller->session_id, path)) :
			      json_sprintf("%s%s", site->url, path);

	reply_result(&call->reply, json_pack("{so ss}", "url", url, "stack", site->stack));
	return 0;
}

/* Takes the URL. */
static json_t *redirect(json_t *url, const char *pass)
{
	json_t *verdict = verdict_new(VERDICT_REDIRECT);

	json_object_set_new(verdict, "url", url);
	json_object_set_new(verdict, "pass", json_text(pass));
	return verdict;
}

static void drop_first_stop(struct site_entry *entry)
{
	struct strings rest = { 0 };

	strings_add_array(&rest, (const char *const *)entry->stops.items + 1);
	strings_release(&entry->stops);
	entry->stops = rest;
}

/* Takes the entry, whose present stop is this site. */
static json_t *go_on(struct passes *passes, const struct site *site, struct site_entry *taken,
		     const char *kept_pass)
{
	owned(site_entry) entry = taken;
	const struct pass_scope scope = passes_scope(passes, site);
	scoped(grounds) kept = { 0 };

	drop_first_stop(entry);
	if (entry->stops.count == 0)
		return pass_read(&scope, kept_pass, &kept) ?
			       redirect(json_sprintf("%s%s", site->url, entry->path), NULL) :
			       verdict_refusing(passes->parts, VERDICT_NO_COOKIES);

	const struct site *next = front_site(passes->parts->front, entry->stops.items[0]);
	owned(char) pass = pass_issue(&scope, &entry->grounds);

	if (!next || !text_equal(next->stack, site->stack))
		return verdict_refusing(passes->parts, VERDICT_CODE_SPENT);
	return redirect(url_of_stop(passes, next, take(entry)), pass);
}

/* A link can be opened any number of times, so a chat program's look at it takes nothing away. */
static json_t *enter_by_share(struct passes *passes, const struct site *site, const char *secret)
{
	const struct share *share = shares_by_secret(passes->shares, secret);
	scoped(error) err = { 0 };

	if (!share || !text_equal(share->stack, site->stack))
		return verdict_refusing(passes->parts, VERDICT_SHARE_ENDED);
	if (passes_confirm(passes, &(struct grounds){ GROUNDS_SHARE, share->id }, &err) < 0)
		return err.kind == FAULT_DENIED ?
			       verdict_refusing(passes->parts, VERDICT_SHARE_ENDED) :
			       verdict_undecided(share->delegation);
	return go_on(passes, site, begin(passes, site, GROUNDS_SHARE, share->id, "/"), NULL);
}

json_t *entering_judge(struct passes *passes, const struct site *site, const json_t *visit)
{
	const char *secret = json_get_text(visit, "share"), *code = json_get_text(visit, "code");

	if (secret)
		return enter_by_share(passes, site, secret);

	owned(site_entry) entry = code ? codes_redeem(&passes->codes, code, site->name) : NULL;
	scoped(error) ended = { 0 };

	if (!entry || !text_equal(entry->incarnation, passes_scope(passes, site).incarnation) ||
	    passes_confirm(passes, &entry->grounds, &ended) < 0)
		return verdict_refusing(passes->parts, VERDICT_CODE_SPENT);
	return go_on(passes, site, take(entry), json_get_text(visit, "pass"));
}

#include "node/front/front_checks.h"

#include <unistd.h>

#include "base/text.h"
#include "node/front/caddy_faults.h"
#include "node/front/caddy_paths.h"
#include "node/front/wildcard.h"
#include "node/systemd/unit.h"

/* Each check returns what it found to be in order, for the caller to free, or else NULL. */

static char *check_caddy(const char *data_dir, const struct front_config *front, struct error *err)
{
	scoped(error) absent = { 0 };
	scoped(units) units = { 0 };
	owned(host) host = NULL;
	bool listens = false;

	if (host_connect(data_dir, &host, &absent) == 0 &&
	    (unit_await_start(host, CADDY_UNIT, &listens, err) < 0 ||
	     units_list(host, CADDY_UNIT, &units, err) < 0))
		return NULL;
	if (listens) {
		owned(char) command = caddy_log_command(host);

		return text_format("Caddy runs; '%s' shows its log", command);
	}
	if (caddy_require_addresses(front->http, front->https, err) < 0)
		return NULL;
	if (!unit_is_running(units_find(&units, CADDY_UNIT)))
		return text_format("Caddy can listen on '%s' and '%s'", front->http, front->https);
	caddy_explain_failure(host, err);
	return NULL;
}

static char *check_wildcard(const struct config *config, struct error *err)
{
	scoped(wildcard) wildcard = { 0 };

	if (wildcard_load(&config->front.wildcard, config->limits.url, &wildcard, err) < 0)
		return NULL;
	return text_copy("its files are a pair, and cover the names of 'url'");
}

static void add_finding(struct findings *findings, const char *name, char *found, struct error *err)
{
	*list_add(findings) = found ? (struct finding){ name, FINDING_OK, found } :
				      (struct finding){ name, FINDING_FAILED, take(err->text),
							take(err->hint) };
}

void front_checks_add(const char *data_dir, const struct config *config, struct findings *findings)
{
	scoped(error) err = { 0 };

	if (!config->front.on)
		return;
	if (caddy_require_program(&err) < 0)
		add_finding(findings, "front", NULL, &err);
	else if (geteuid() != 0)
		*list_add(findings) = (struct finding){ "front", FINDING_UNCHECKED,
							text_copy("only root can try its ports") };
	else
		add_finding(findings, "front", check_caddy(data_dir, &config->front, &err), &err);
	if (geteuid() == 0 && config->front.wildcard.cert_file)
		add_finding(findings, "wildcard", check_wildcard(config, &err), &err);
}

#include "spec/host/console_check.h"

#include <ctype.h>

#include "base/text.h"

enum { SECRET_MAX = 4096 };

int console_require_url(const struct config *config, char **url, struct error *err)
{
	*url = config_console_url(config);
	if (*url)
		return 0;
	if (config->listen) {
		error_set(err, FAULT_INPUT,
			  "'listen: %s' does not tell where a browser finds this host",
			  config->listen);
		return error_hint(err, "set 'console.url' in the host's file");
	}
	error_set(err, FAULT_INPUT, "no browser can reach this host's console");
	return error_hint(err, "in the host's file, set %s, and restart the reconciler",
			  config->front.on ?
				  "'console.url'" :
				  "'listen: 127.0.0.1:7420', or 'front' and 'console.url'");
}

static bool is_one_word(const char *text)
{
	for (const char *at = text; *at; at++)
		if (!isgraph((unsigned char)*at))
			return false;
	return *text != '\0';
}

int console_read_secret(const struct oauth_config *oauth, char **secret, struct error *err)
{
	scoped(buffer) contents = { 0 };

	if (file_read(oauth->secret_file, SECRET_MAX, &contents, err) < 0)
		return error_hint(err, "'console.oauth.secret_file' names the file with the OAuth "
				       "application's client secret");

	owned(char) text = buffer_take(&contents);

	text_trim_end(text);
	if (!is_one_word(text))
		return error_set(err, FAULT_INPUT,
				 "%s must hold one client secret and nothing else",
				 oauth->secret_file);
	*secret = take(text);
	return 0;
}

static int check_oauth(const struct config *config, struct error *err)
{
	owned(char) url = NULL;
	owned(char) secret = NULL;

	if (config->forge.kind == FORGE_NONE) {
		error_set(err, FAULT_INPUT, "'console.oauth' needs 'forge'");
		return error_hint(err,
				  "without a forge, sign in with a link from 'paddock console'");
	}
	if (console_require_url(config, &url, err) < 0)
		return error_wrap(err, "'console.oauth' needs the console's URL");
	if (!console_url_is_private(url)) {
		error_set(err, FAULT_INPUT, "'console.oauth' needs https, except on loopback");
		return error_hint(err, "set 'tls', or a 'console.url' with https");
	}
	return console_read_secret(&config->console.oauth, &secret, err);
}

int console_check(const struct config *config, struct error *err)
{
	if (config->console.url && !config->listen && !config->front.on) {
		error_set(err, FAULT_INPUT, "'console.url' needs 'listen' or 'front'");
		return error_hint(err, "behind a proxy of your own, set 'listen: 127.0.0.1:7420'");
	}
	return config->console.oauth.client_id ? check_oauth(config, err) : 0;
}

/*
 * Paddock is an App to GitHub. The App's private key stays in the reconciler: paddock-forge gets
 * only a JWT that the key has signed, which expires within minutes.
 */
#include "base/clock.h"
#include "base/file.h"
#include "forge/table.h"
#include "identity/jwt.h"

enum {
	/* GitHub allows ten minutes from its own now, and the clocks may differ by one. */
	JWT_BACKDATE_S = 60,
	JWT_LIFE_S = 9 * 60,
	KEY_FILE_MAX = 64 << 10,
};

static int sign_as_app(const struct forge_config *config, char **jwt, struct error *err)
{
	json_int_t now = clock_now();
	owned(json) claims = json_pack("{ss sI sI}", "iss", config->app_id, "iat",
				       now - JWT_BACKDATE_S, "exp", now + JWT_LIFE_S);
	scoped(buffer) key = { 0 };

	if (file_read(config->key_file, KEY_FILE_MAX, &key, err) == 0 &&
	    jwt_issue_rsa(claims, buffer_text(&key), jwt, err) == 0)
		return 0;
	error_wrap(err, "cannot sign with %s", config->key_file);
	return error_hint(err, "'key_file' names the .pem file from the App's settings");
}

const struct forge_access github_access = {
	.name = "github",
	.git_user = "x-access-token",
	.oauth_scope = "",
	.mints_tokens = true,
	.read_credential = sign_as_app,
};

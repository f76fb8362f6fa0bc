/* Paddock is a user to Gitea and Forgejo, with an access token that is kept in a file. */
#include "base/file.h"
#include "base/text.h"
#include "forge/table.h"
#include "forge/token.h"

static int read_token(const struct forge_config *config, char **out, struct error *err)
{
	const char *path = config->token_file;
	scoped(buffer) contents = { 0 };

	if (file_read(path, FORGE_TOKEN_MAX, &contents, err) < 0)
		return error_hint(err, "'token_file' names the file with the forge's access token");

	owned(char) token = buffer_take(&contents);

	text_trim_end(token);
	if (!forge_is_token(token))
		return error_set(err, FAULT_INPUT, "%s must hold one token and nothing else", path);
	*out = take(token);
	return 0;
}

const struct forge_access gitea_access = {
	.name = "gitea",
	.git_user = "paddock", /* beside a token, any name does */
	.oauth_scope = "read:user",
	.read_credential = read_token,
};

#include "git/remote.h"

#include <ctype.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "git/local_remote.h"
#include "git/repo.h"

/* Answers git's question for credentials from the environment, with the shell's own printf. */
#define CREDENTIAL_HELPER \
	"!f() { test \"$1\" != get || printf 'username=%s\\npassword=%s\\n' " \
	"\"$PADDOCK_GIT_USER\" \"$PADDOCK_GIT_PASSWORD\"; }; f"

/* These variables would point git at the caller's repository, or make it prompt or trace. */
static const char *const cleared_variables[] = {
	"GIT_ALTERNATE_OBJECT_DIRECTORIES",
	"GIT_COMMON_DIR",
	"GIT_CONFIG",
	"GIT_CONFIG_PARAMETERS",
	"GIT_CURL_VERBOSE",
	"GIT_DIR",
	"GIT_GRAFT_FILE",
	"GIT_INDEX_FILE",
	"GIT_NAMESPACE",
	"GIT_OBJECT_DIRECTORY",
	"GIT_PREFIX",
	"GIT_QUARANTINE_PATH",
	"GIT_REPLACE_REF_BASE",
	"GIT_SHALLOW_FILE",
	"GIT_TRACE",
	"GIT_TRACE_CURL",
	"GIT_TRACE_PACKET",
	"GIT_WORK_TREE",
	"SSH_ASKPASS",
	"SUDO_UID", /* with it, root trusts the repositories of the user who ran sudo */
};

/* These overrule root's own configuration. Git does not pass them on to the serving git. */
static const char *const settings[] = {
	"core.hooksPath=/dev/null",
	"core.fsync=objects,derived-metadata,reference",
	"core.logAllRefUpdates=false",
	"core.sharedRepository=umask",
	"gc.auto=0",
	"maintenance.auto=false",
	"fetch.writeCommitGraph=false",
	"fetch.pruneTags=false",
	"push.negotiate=false",
	"push.pushOption=",
	"color.remote=false",
};

static char *percent_decode(const char *text, size_t length)
{
	char *decoded = xalloc(length + 1), *out = decoded;

	for (size_t i = 0; i < length; i++) {
		if (text[i] == '%' && i + 2 < length && isxdigit((unsigned char)text[i + 1]) &&
		    isxdigit((unsigned char)text[i + 2])) {
			*out++ = (char)strtol((char[]){ text[i + 1], text[i + 2], '\0' }, NULL, 16);
			i += 2;
		} else {
			*out++ = text[i];
		}
	}
	return decoded;
}

static bool has_control_character(const char *text)
{
	for (; text && *text; text++)
		if (iscntrl((unsigned char)*text))
			return true;
	return false;
}

/* The URL is not quoted: it may hold a password. */
static int refuse(const char *why, struct error *err)
{
	return error_set(err, FAULT_INPUT, "the repository's URL %s", why);
}

/* The path that the URL names, or NULL if it is not local. As for git, "a:b" is SSH. */
static char *local_path(const char *url)
{
	const char *rest = text_after(url, "file://");

	if (rest) {
		rest += strcspn(rest, "/");
		return percent_decode(rest, strlen(rest));
	}
	return url[strcspn(url, ":/")] == ':' ? NULL : text_copy(url);
}

/* A slash in a password ends the authority early, and leaves what is no port after a colon. */
static bool has_valid_port(const char *host, const char *end)
{
	const char *bracket = memchr(host, ']', (size_t)(end - host));
	const char *from = bracket ? bracket : host;
	const char *colon = memchr(from, ':', (size_t)(end - from));

	return !colon || colon + 1 + strspn(colon + 1, "0123456789") == end;
}

/* Git would hand a URL's credentials to its transport in argv, where anyone can read them. */
static int split_credentials(struct remote *remote, const char *url, const char *authority,
			     struct error *err)
{
	bool http = text_after(url, "http://") || text_after(url, "https://");
	const char *end = authority + strcspn(authority, "/");
	const char *at = memrchr(authority, '@', (size_t)(end - authority));
	const char *colon = at ? memchr(authority, ':', (size_t)(at - authority)) : NULL;

	if (!has_valid_port(at ? at + 1 : authority, end)) {
		refuse("has a port that is not a number", err);
		return error_hint(err, "in a password, write '/' as %%2F");
	}
	if (http && strpbrk(end, "?#"))
		return refuse("cannot have a query or a fragment", err);
	if (!http && colon)
		return refuse("can hold a password only with http or https", err);
	if (!http || !at) {
		remote->url = text_copy(url);
		return 0;
	}
	remote->url = text_format("%.*s%s", (int)(authority - url), url, at + 1);
	remote->user = percent_decode(authority, (size_t)((colon ? colon : at) - authority));
	remote->password = colon ? percent_decode(colon + 1, (size_t)(at - colon - 1)) : NULL;
	if (has_control_character(remote->user) || has_control_character(remote->password))
		return refuse("has a control character in its credentials", err);
	return 0;
}

static int parse(struct remote *remote, const char *url, struct error *err)
{
	owned(char) path = local_path(url);
	const char *scheme_end = strstr(url, "://");

	if (!*url || (path && !*path))
		return refuse("is empty", err);
	if (has_control_character(url))
		return refuse("has a control character", err);
	if (*url == '-')
		return refuse("cannot start with a dash", err);
	if (!path && scheme_end)
		return split_credentials(remote, url, scheme_end + strlen("://"), err);
	remote->local = path != NULL;
	remote->url = path ? path_absolute(path) : text_copy(url);
	return 0;
}

int remote_init(struct remote *remote, const char *url, const char *mirror, struct error *err)
{
	*remote = (struct remote){ 0 };
	if (parse(remote, url, err) < 0) {
		remote_release(remote);
		return -1;
	}
	remote->shown_url = text_copy(remote->url);
	remote->mirror = text_copy(mirror);
	return 0;
}

void remote_release(struct remote *remote)
{
	free(remote->url);
	free(remote->shown_url);
	free(remote->mirror);
	free(remote->user);
	free(remote->password);
	*remote = (struct remote){ 0 };
}

static void add_credentials(const struct remote *remote, struct process *command)
{
	const char *host = strstr(remote->url, "://") + strlen("://");
	int origin_length = (int)(host + strcspn(host, "/") - remote->url);

	/* Otherwise root's helpers would answer first, and store this password afterwards. */
	if (remote->password)
		strings_add_many(&command->argv, "-c", "credential.helper=");
	/* For this origin alone, so that a redirect does not get them. */
	strings_add(&command->argv, "-c");
	strings_addf(&command->argv, "credential.%.*s.helper=%s", origin_length, remote->url,
		     CREDENTIAL_HELPER);
	strings_addf(&command->argv, "--config-env=credential.%.*s.username=PADDOCK_GIT_USER",
		     origin_length, remote->url);
	pairs_set(&command->env, "PADDOCK_GIT_USER", remote->user);
	pairs_set(&command->env, "PADDOCK_GIT_PASSWORD", remote->password);
}

bool remote_is_http(const struct remote *remote)
{
	return text_after(remote->url, "https://") || text_after(remote->url, "http://");
}

void remote_set_credentials(struct remote *remote, const char *user, const char *password)
{
	if (!remote_is_http(remote))
		return;
	text_set(&remote->user, user);
	text_set(&remote->password, password);
}

void remote_mirror_command(const char *mirror, struct process *command)
{
	for (size_t i = 0; i < ARRAY_SIZE(cleared_variables); i++)
		pairs_set(&command->env, cleared_variables[i], NULL);
	pairs_set(&command->env, "GIT_TERMINAL_PROMPT", "0");
	pairs_set(&command->env, "SSH_ASKPASS_REQUIRE", "never");
	pairs_set(&command->env, "LC_ALL", "C"); /* remote_explain() reads the messages */

	strings_add_many(&command->argv, "git", "--git-dir", mirror);
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		strings_add_many(&command->argv, "-c", settings[i]);
}

void remote_begin_command(const struct remote *remote, struct process *command)
{
	remote_mirror_command(remote->mirror, command);
	if (remote->user)
		add_credentials(remote, command);
}

/* Ends the options: nothing that follows can be taken for one. */
static void add_url(const struct remote *remote, const char *service, struct process *command)
{
	owned(char) remote_command = remote->local ? local_service_command(remote->url, service) :
						     NULL;

	if (remote_command)
		strings_addf(&command->argv, "--%s=%s", service, remote_command);
	strings_add_many(&command->argv, "--", remote->url);
}

void remote_head_command(const struct remote *remote, struct process *command)
{
	remote_begin_command(remote, command);
	strings_add_many(&command->argv, "ls-remote", "--symref");
	add_url(remote, "upload-pack", command);
	strings_add(&command->argv, "HEAD");
}

int remote_parse_head(const char *output, char **branch, struct error *err)
{
	scoped(strings) lines = { 0 };

	strings_split(&lines, output, "\n");
	list_each (line, &lines) {
		const char *rest = text_after(*line, "ref: refs/heads/");

		if (!rest || !text_ends_with(rest, "\tHEAD"))
			continue;

		owned(char) name = text_slice(rest, strlen(rest) - strlen("\tHEAD"));

		if (repo_is_branch_name(name)) {
			*branch = take(name);
			return 0;
		}
	}
	error_set(err, FAULT_MISSING, "the repository is empty, or has no default branch");
	return error_hint(err, "push a first commit, or name the 'branch' in the host's file");
}

void remote_branch_command(const struct remote *remote, const char *branch, struct process *command)
{
	remote_begin_command(remote, command);
	strings_add_many(&command->argv, "ls-remote", "--heads");
	add_url(remote, "upload-pack", command);
	strings_addf(&command->argv, "refs/heads/%s", branch);
}

/* Git also lists the refs whose names only end in the one that was asked for. */
char *remote_parse_branch(const char *output, const char *branch)
{
	owned(char) ending = text_format("\trefs/heads/%s", branch);
	scoped(strings) lines = { 0 };

	strings_split(&lines, output, "\n");
	list_each (line, &lines)
		if (text_ends_with(*line, ending))
			return text_slice(*line, strcspn(*line, "\t"));
	return NULL;
}

/*
 * Limits the commits that git tells the remote it has to the branches' mirrors and the commits in
 * use. They are given as patterns, since each may be absent.
 */
static void add_tips(const char *branch, const struct strings *optional, struct process *command)
{
	strings_add(&command->argv, "--negotiation-tip=refs/paddock/*");
	strings_addf(&command->argv, "--negotiation-tip=refs/remotes/origin*/%s", branch);
	list_each (name, optional)
		strings_addf(&command->argv, "--negotiation-tip=refs/remotes/origin*/%s", *name);
}

static void begin_fetch(const struct remote *remote, struct process *command)
{
	remote_begin_command(remote, command);
	/* Not --quiet, which also hides why a ref could not be updated. */
	strings_add_many(&command->argv, "fetch", "--no-progress", "--no-tags", "--prune",
			 "--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules",
			 "--update-shallow");
}

void remote_fetch_all_command(const struct remote *remote, struct process *command)
{
	begin_fetch(remote, command);
	add_url(remote, "upload-pack", command);
	strings_add_many(&command->argv, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*");
}

bool remote_fetch_moved_refs(const char *stderr_text)
{
	return strstr(stderr_text, " -> ");
}

void remote_fetch_command(const struct remote *remote, const char *branch,
			  const struct strings *optional, bool narrow, struct process *command)
{
	begin_fetch(remote, command);
	if (narrow)
		add_tips(branch, optional, command);
	add_url(remote, "upload-pack", command);
	strings_addf(&command->argv, "+refs/heads/%s:" REMOTE_REFS "%s", branch, branch);
	list_each (name, optional) {
		/*
		 * Only a pattern may match nothing. A star at the end of an exact name would
		 * bring web-10 along with web-1, so it goes where it matches the empty text.
		 */
		const char *star = text_ends_with(*name, "*") ? "" : "*";

		strings_addf(&command->argv, "+refs/heads%s/%s:refs/remotes/origin%s/%s", star,
			     *name, star, *name);
	}
}

void remote_fetch_pull(struct process *fetch, unsigned number, const char *below)
{
	/* A pattern again, so that a ref which is not there yet fails nothing. */
	strings_addf(&fetch->argv, "+refs/pull*/%u/head:%s*/%u", number, below, number);
}

/* `lease` is an option of git push, or NULL. */
static void make_push(const struct remote *remote, const char *commit, const char *branch,
		      const char *lease, struct process *command)
{
	remote_begin_command(remote, command);
	strings_add_many(&command->argv, "push", "--quiet", "--no-verify", "--no-follow-tags",
			 "--no-signed", "--no-recurse-submodules", lease);
	add_url(remote, "receive-pack", command);
	strings_addf(&command->argv, "%s:refs/heads/%s", commit, branch);
}

void remote_push_command(const struct remote *remote, const char *commit, const char *branch,
			 struct process *command)
{
	make_push(remote, commit, branch, NULL, command);
}

void remote_replace_command(const struct remote *remote, const char *commit, const char *branch,
			    const char *expected, struct process *command)
{
	owned(char) lease = text_format("--force-with-lease=refs/heads/%s:%s", branch,
					expected ? expected : "");

	make_push(remote, commit, branch, lease, command);
}

void remote_pack_command(const struct remote *remote, struct process *command)
{
	remote_begin_command(remote, command);
	strings_add_many(&command->argv, "repack", "-d", "-n", "--quiet", "--geometric=2",
			 "--no-write-bitmap-index", "--threads=1", "--window-memory=16m");
}

#include "node/image/registry.h"

#include <string.h>

#include "base/digest.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "node/image/skopeo.h"
#include "node/image/unpack.h"
#include "spec/stack/image.h"

enum { RESOLVE_TIMEOUT_MS = 60 * 1000, FETCH_TIMEOUT_MS = 30 * 60 * 1000 };

#define DENIED \
	"the registry denies access: the name is wrong, or 'registry_auth_file' lacks a login"
#define UNKNOWN "the registry does not have it"
#define UNREACHABLE "the registry cannot be reached"
#define UNTRUSTED "the registry has no certificate that this host trusts"

/* The first of these phrases that skopeo's message contains decides the cause. */
static const char *const causes[][2] = {
	{ "did not finish in", "the registry took too long" },
	{ "no space left", "the disk is full" },
	{ "no image found in", "it has no variant for this machine" },
	{ "Source image rejected", "the host's signature policy rejects it" },
	{ "Digest did not match", "what the registry sent does not match its digest" },
	{ "does not match provided manifest", "what the registry sent does not match its digest" },
	{ "getting username and password", "the file with the credentials is not valid" },
	{ "unauthorized", DENIED },
	{ "authentication required", DENIED },
	{ "invalid username/password", DENIED },
	{ "denied", DENIED },
	{ "manifest unknown", UNKNOWN },
	{ "name unknown", UNKNOWN },
	{ "blob unknown", "the registry lacks one of its layers" },
	{ "toomanyrequests", "the registry's rate limit is reached" },
	{ "x509:", UNTRUSTED },
	{ "HTTP response to HTTPS client", UNTRUSTED },
	{ "dial tcp", UNREACHABLE },
	{ "pinging container registry", UNREACHABLE },
};

/* Every failure is FAULT_TRANSIENT, because the image may be pushed later without any commit. */
static int explain(const char *reference, struct error *err)
{
	if (err->kind == FAULT_MISSING) {
		err->kind = FAULT_TRANSIENT;
		return -1;
	}

	owned(char) said = text_one_line(err->text);

	log_warning("image '%s': %.2000s", reference, said);
	for (size_t i = 0; i < ARRAY_SIZE(causes); i++)
		if (strstr(said, causes[i][0]))
			return error_set(err, FAULT_TRANSIENT, "%s", causes[i][1]);
	return error_set(err, FAULT_TRANSIENT, "skopeo failed; the reconciler's log tells why");
}

static int check_access(const struct registries *registries, const char *reference,
			struct error *err)
{
	if (!images_allow(&registries->allowed, reference))
		return error_set(err, FAULT_INPUT, "the host's 'limits.images' does not allow it");
	if (registries->auth_file && !file_exists(registries->auth_file))
		return error_set(err, FAULT_TRANSIENT,
				 "the host's 'registry_auth_file' is missing");
	return 0;
}

/* Adds the image to read, and how to reach it. `copy` spells such options with a `prefix`. */
static void add_source(const char *reference, const char *digest, const char *prefix,
		       struct skopeo_call *call)
{
	owned(char) repository = reference_repository(reference);

	/* As for Docker, a registry on this machine may speak plain HTTP. */
	if (reference_is_local(reference))
		strings_addf(&call->arguments, "--%stls-verify=false", prefix);
	/* skopeo takes a tag or a digest, but not both. */
	if (digest)
		strings_addf(&call->arguments, "docker://%s@%s", repository, digest);
	else
		strings_addf(&call->arguments, "docker://%s", reference);
}

/* Even a reference with a digest is looked up, so that no stack gets another repository's image. */
int registry_resolve(const struct registries *registries, const char *reference, char **digest,
		     struct error *err)
{
	const char *named = reference_digest(reference);
	owned(char) repository = reference_full_repository(reference);
	scoped(skopeo_call) call = { .command = "inspect",
				     .repository = repository,
				     .auth_file = registries->auth_file,
				     .auth_option = "--authfile",
				     .timeout_ms = RESOLVE_TIMEOUT_MS };
	scoped(buffer) manifest = { 0 };

	if (check_access(registries, reference, err) < 0)
		return -1;
	strings_add(&call.arguments, "--raw");
	add_source(reference, named, "", &call);
	if (skopeo_run(&call, &manifest, err) < 0)
		return explain(reference, err);

	owned(char) digits = digest_bytes(buffer_text(&manifest), manifest.size);
	owned(char) found = text_format("sha256:%s", digits);

	if (named && !text_equal(named, found))
		return error_set(err, FAULT_TRANSIENT, "the registry answers with another digest");
	*digest = take(found);
	return 0;
}

int registry_fetch(const struct registries *registries, const char *reference, const char *digest,
		   const char *layout, struct error *err)
{
	owned(char) repository = reference_full_repository(reference);
	/* It runs in the layout, since a colon in a path would be read as syntax. */
	scoped(skopeo_call) call = { .command = "copy",
				     .repository = repository,
				     .auth_file = registries->auth_file,
				     .auth_option = "--src-authfile",
				     .directory = layout,
				     .timeout_ms = FETCH_TIMEOUT_MS };

	if (check_access(registries, reference, err) < 0 || directory_make(layout, 0755, err) < 0)
		return -1;
	/* umoci reads no other compression. */
	strings_add_many(&call.arguments, "--quiet", "--remove-signatures",
			 "--dest-compress-format=gzip");
	add_source(reference, digest, "src-", &call);
	strings_add(&call.arguments, "oci:.:" UNPACK_TAG);
	return skopeo_run(&call, NULL, err) < 0 ? explain(reference, err) : 0;
}

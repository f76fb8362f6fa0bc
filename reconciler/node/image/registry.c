#include "node/image/registry.h"

#include <string.h>

#include "base/digest.h"
#include "base/file.h"
#include "base/log.h"
#include "base/process.h"
#include "base/text.h"
#include "node/image/unpack.h"
#include "spec/stack/image.h"

enum { RESOLVE_TIMEOUT_MS = 60 * 1000, FETCH_TIMEOUT_MS = 30 * 60 * 1000 };

#define DENIED \
	"the registry denies access: the name is wrong, or 'registry_auth_file' lacks a login"
#define UNKNOWN "the registry does not have it"
#define UNREACHABLE "the registry cannot be reached"
#define UNTRUSTED "the registry has no certificate that this host trusts"

/* The first phrase that skopeo's message holds tells the cause. */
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

/* Every failure is a passing one: the image may yet be pushed, and no commit would tell. */
static int explain(const char *reference, struct error *err)
{
	if (err->kind == FAULT_MISSING) {
		err->kind = FAULT_PASSING;
		return -1;
	}

	owned(char) said = text_one_line(err->text);

	log_warning("image '%s': %.2000s", reference, said);
	for (size_t i = 0; i < ARRAY_SIZE(causes); i++)
		if (strstr(said, causes[i][0]))
			return error_set(err, FAULT_PASSING, "%s", causes[i][1]);
	return error_set(err, FAULT_PASSING, "skopeo failed; the reconciler's log tells why");
}

/* Adds the options that both commands take, which `copy` spells with a prefix. */
static int add_access(const struct registries *registries, const char *reference,
		      const char *prefix, struct strings *argv, struct error *err)
{
	if (!images_allow(&registries->allowed, reference))
		return error_set(err, FAULT_INPUT, "the host's 'limits.images' does not allow it");
	if (registries->auth_file && !file_exists(registries->auth_file))
		return error_set(err, FAULT_PASSING, "the host's 'registry_auth_file' is missing");
	if (registries->auth_file)
		strings_addf(argv, "--%sauthfile=%s", prefix, registries->auth_file);
	/* As for Docker, a registry on this machine may speak plain HTTP. */
	if (reference_is_local(reference))
		strings_addf(argv, "--%stls-verify=false", prefix);
	return 0;
}

/* skopeo takes a tag or a digest, but not both. */
static void add_source(const char *reference, const char *digest, struct strings *argv)
{
	owned(char) repository = reference_repository(reference);

	if (digest)
		strings_addf(argv, "docker://%s@%s", repository, digest);
	else
		strings_addf(argv, "docker://%s", reference);
}

/* A digest in the reference is asked for too: another repository may be who has it. */
int registry_resolve(const struct registries *registries, const char *reference, char **digest,
		     struct error *err)
{
	const char *named = reference_digest(reference);
	scoped(process) skopeo = { 0 };
	scoped(buffer) manifest = { 0 };

	strings_add_many(&skopeo.argv, "skopeo", "inspect", "--raw");
	if (add_access(registries, reference, "", &skopeo.argv, err) < 0)
		return -1;
	add_source(reference, named, &skopeo.argv);
	if (process_run(&skopeo, NULL, RESOLVE_TIMEOUT_MS, &manifest, err) < 0)
		return explain(reference, err);

	owned(char) digits = digest_bytes(buffer_text(&manifest), manifest.size);
	owned(char) found = text_format("sha256:%s", digits);

	if (named && !text_equal(named, found))
		return error_set(err, FAULT_PASSING, "the registry answers with another digest");
	*digest = take(found);
	return 0;
}

int registry_fetch(const struct registries *registries, const char *reference, const char *digest,
		   const char *layout, struct error *err)
{
	/* It runs in the layout, since a colon in a path would be read as syntax. */
	scoped(process) skopeo = { .directory = layout };

	/* umoci reads no other compression. */
	strings_add_many(&skopeo.argv, "skopeo", "copy", "--quiet", "--remove-signatures",
			 "--dest-compress-format=gzip");
	if (add_access(registries, reference, "src-", &skopeo.argv, err) < 0 ||
	    directory_make(layout, 0755, err) < 0)
		return -1;
	add_source(reference, digest, &skopeo.argv);
	strings_add(&skopeo.argv, "oci:.:" UNPACK_TAG);
	return process_run(&skopeo, NULL, FETCH_TIMEOUT_MS, NULL, err) < 0 ?
		       explain(reference, err) :
		       0;
}

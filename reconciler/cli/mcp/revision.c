#include "cli/mcp/revision.h"

#include "base/text.h"
#include "cli/mcp/rpc.h"

#define META_REVISION "io.modelcontextprotocol/protocolVersion"
#define META_CAPABILITIES "io.modelcontextprotocol/clientCapabilities"
#define META_SERVER "io.modelcontextprotocol/serverInfo"

/* The list of tools changes only with an upgrade. */
enum { CACHE_MS = 5 * 60 * 1000 };

/* The newest first. */
static const char *const with_handshake[] = { "2025-11-25", "2025-06-18", "2024-11-05" };

static const char instructions[] =
	"Paddock gives you a running copy of an application, with its data, to change freely. Make "
	"one with up, edit /src in it, restart a service, and verify. Take a checkpoint before a "
	"risky step. Hand back the diff or, if up had 'checkout', commit in /repo and propose. End "
	"the copy with down. Where a hint names a command, such as 'paddock up --checkout', use the "
	"tool and the argument of those names.";

static const json_t *meta_of(const json_t *message)
{
	return json_object_get(json_object_get(message, "params"), "_meta");
}

const char *revision_named_in(const json_t *message)
{
	return json_get_text(meta_of(message), META_REVISION);
}

bool revision_has_handshake(const char *revision)
{
	return text_index(revision, with_handshake, ARRAY_SIZE(with_handshake)) >= 0;
}

json_t *revision_refuse(const json_t *id, const char *revision)
{
	json_t *refusal = rpc_error(id, RPC_UNSUPPORTED_REVISION,
				    "the server does not speak this revision of the protocol");

	json_object_set_new(json_object_get(refusal, "error"), "data",
			    json_pack("{s[s] so}", "supported", REVISION_STATELESS, "requested",
				      json_text(revision)));
	return refusal;
}

json_t *revision_check(const json_t *request)
{
	const json_t *id = json_object_get(request, "id"), *meta = meta_of(request);
	const char *revision = revision_named_in(request);

	if (!json_object_get(meta, META_REVISION))
		return NULL;
	if (revision && !text_equal(revision, REVISION_STATELESS))
		return revision_refuse(id, revision);
	if (!revision || !json_is_object(json_object_get(meta, META_CAPABILITIES)))
		return rpc_error(id, RPC_INVALID_PARAMS,
				 "_meta needs the string " META_REVISION
				 " and the object " META_CAPABILITIES);
	return NULL;
}

static json_t *describe_server(void)
{
	return json_pack("{ss ss}", "name", "paddock", "version", PADDOCK_VERSION);
}

json_t *revision_initialize(const json_t *params)
{
	const char *wanted = json_get_text(params, "protocolVersion");

	return json_pack("{ss s{s{}} so ss}", "protocolVersion",
			 revision_has_handshake(wanted) ? wanted : with_handshake[0],
			 "capabilities", "tools", "serverInfo", describe_server(), "instructions",
			 instructions);
}

json_t *revision_discover(void)
{
	return json_pack("{s[s] s{s{}} ss}", "supportedVersions", REVISION_STATELESS,
			 "capabilities", "tools", "instructions", instructions);
}

json_t *revision_respond(const json_t *request, json_t *result)
{
	bool is_stateless = revision_named_in(request) != NULL;

	if (is_stateless)
		json_object_update_new(result, json_pack("{ss s{so}}", "resultType", "complete",
							 "_meta", META_SERVER, describe_server()));
	if (is_stateless && !text_equal(json_get_text(request, "method"), "tools/call"))
		json_object_update_new(result, json_pack("{si ss}", "ttlMs", CACHE_MS, "cacheScope",
							 "public"));
	return rpc_result(json_object_get(request, "id"), result);
}

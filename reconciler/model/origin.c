#include "model/origin.h"

#include "base/text.h"

static const char *const kind_names[] = {
	[ORIGIN_MAIN] = "main",
	[ORIGIN_PULL] = "pull",
	[ORIGIN_REQUEST] = "request",
};

static const struct codec codec_kind = { CODEC_ENUM(kind_names) };

static bool is_main(const void *origin)
{
	return ((const struct origin *)origin)->kind == ORIGIN_MAIN;
}

static const struct codec_field origin_fields[] = {
	{ "kind", &codec_kind, offsetof(struct origin, kind), CODEC_REQUIRED },
	{ "key", &codec_text, offsetof(struct origin, key), CODEC_REQUIRED },
	{ "number", &codec_unsigned, offsetof(struct origin, number) },
	{ "branch", &codec_text, offsetof(struct origin, branch) },
	{ "actor", &codec_text, offsetof(struct origin, actor), CODEC_REQUIRED },
	{ "basis", &codec_text, offsetof(struct origin, basis) },
	{ "api_key", &codec_text, offsetof(struct origin, api_key), CODEC_OMIT_EMPTY },
	{ "repo", &codec_text, offsetof(struct origin, repo), CODEC_OMIT_EMPTY },
	{ "head", &codec_hex, offsetof(struct origin, head), CODEC_OMIT_EMPTY },
	{ 0 },
};

const struct codec codec_origin = { CODEC_STRUCT(origin, origin_fields), .is_null = is_main };

bool origin_equal(const struct origin *a, const struct origin *b)
{
	return a->kind == b->kind && text_equal(a->key, b->key);
}

char *origin_describe(const struct origin *origin)
{
	owned(char) which = origin->number ? text_format("pull request %u", origin->number) :
					     text_format("branch %s", origin->branch);

	return origin->repo ? text_format("%s of repo '%s'", which, origin->repo) : take(which);
}

void origin_trailers(const struct origin *origin, struct pairs *trailers)
{
	if (origin->repo)
		pairs_set(trailers, "Paddock-Repo", origin->repo);
	if (origin->number)
		pairs_setf(trailers, "Paddock-Pull-Request", "%u", origin->number);
	if (origin->branch)
		pairs_set(trailers, "Paddock-Branch", origin->branch);
	if (origin->actor)
		pairs_set(trailers, "Paddock-Author", origin->actor);
}

void origin_copy(struct origin *copy, const struct origin *origin)
{
	codec_copy(&codec_origin, copy, origin);
}

void origin_release(struct origin *origin)
{
	codec_release(&codec_origin, origin);
}

#include "model/pull.h"

#include "base/text.h"
#include "model/codec.h"

static const struct codec_field pull_fields[] = {
	{ "key", &codec_text, offsetof(struct pull, key), CODEC_REQUIRED },
	{ "number", &codec_unsigned, offsetof(struct pull, number) },
	{ "repo", &codec_text, offsetof(struct pull, repo), CODEC_OMIT_EMPTY },
	{ "base", &codec_text, offsetof(struct pull, base), CODEC_OMIT_EMPTY },
	{ "title", &codec_text, offsetof(struct pull, title), CODEC_OMIT_EMPTY },
	{ "branch", &codec_text, offsetof(struct pull, branch) },
	{ "head", &codec_hex, offsetof(struct pull, head), CODEC_REQUIRED },
	{ "actor", &codec_text, offsetof(struct pull, actor) },
	{ "fork", &codec_bool, offsetof(struct pull, fork) },
	{ "unlisted_bot", &codec_bool, offsetof(struct pull, unlisted_bot) },
	{ "may_run", &codec_bool, offsetof(struct pull, may_run) },
	{ "awaits_approval", &codec_bool, offsetof(struct pull, awaits_approval) },
	{ 0 },
};

static const struct codec codec_pull = { CODEC_STRUCT(pull, pull_fields) };
static const struct codec codec_pulls = { CODEC_LIST(&codec_pull) };

void pull_copy(struct pull *copy, const struct pull *pull)
{
	codec_copy(&codec_pull, copy, pull);
}

bool pull_equal(const struct pull *a, const struct pull *b)
{
	return text_equal(a->key, b->key) && text_equal(a->head, b->head) &&
	       text_equal(a->branch, b->branch) && text_equal(a->base, b->base) &&
	       a->unlisted_bot == b->unlisted_bot && a->may_run == b->may_run;
}

void pull_release(struct pull *pull)
{
	codec_release(&codec_pull, pull);
}

void pulls_release(struct pulls *pulls)
{
	codec_release_list(&codec_pulls, pulls);
}

json_t *pull_to_json(const struct pull *pull)
{
	return codec_write(&codec_pull, pull);
}

int pulls_from_json(const json_t *array, struct pulls *pulls, struct error *err)
{
	if (codec_read(&codec_pulls, array, pulls, err) < 0)
		return error_wrap(err, "cannot read the list of pull requests");
	return 0;
}

#include "model/image.h"

#include <string.h>

#include "base/text.h"
#include "model/codec.h"
#include "model/layout.h"

#define ALGORITHM "sha256:"

enum { IMAGE_VERSION = 1, DIGEST_DIGITS = 64 };

bool image_is_digest(const char *text)
{
	const char *digits = text ? text_after(text, ALGORITHM) : NULL;

	return digits && text_is_hex(digits) && strlen(digits) == DIGEST_DIGITS;
}

char *image_path(const char *data_dir, const char *digest, const char *name)
{
	return text_format("%s/" LAYOUT_IMAGES "/%s%s%s", data_dir, digest + strlen(ALGORITHM),
			   name ? "/" : "", name ? name : "");
}

static const struct codec_field image_fields[] = {
	{ "entrypoint", &codec_strings, offsetof(struct image, entrypoint) },
	{ "arguments", &codec_strings, offsetof(struct image, arguments) },
	{ "env", &codec_pairs, offsetof(struct image, env) },
	{ "workdir", &codec_text, offsetof(struct image, workdir) },
	{ "user", &codec_text, offsetof(struct image, user) },
	{ "home", &codec_text, offsetof(struct image, home) },
	{ "stop_signal", &codec_text, offsetof(struct image, stop_signal), CODEC_OMIT_EMPTY },
	{ "volumes", &codec_strings, offsetof(struct image, volumes), CODEC_OMIT_EMPTY },
	{ "knows_volumes", &codec_bool, offsetof(struct image, knows_volumes), CODEC_OMIT_EMPTY },
	{ 0 },
};

static const struct codec codec_image = { CODEC_STRUCT(image, image_fields),
					  .version = IMAGE_VERSION };

json_t *image_to_json(const struct image *image)
{
	return codec_write(&codec_image, image);
}

int image_from_json(const json_t *json, struct image *image, struct error *err)
{
	return codec_read(&codec_image, json, image, err);
}

void image_release(struct image *image)
{
	codec_release(&codec_image, image);
}

void image_command(const struct image *image, const struct service *service, struct strings *argv)
{
	bool own_entrypoint = service->entrypoint.argv.count > 0;
	bool own_arguments = own_entrypoint || service->command.argv.count > 0;

	strings_extend(argv, own_entrypoint ? &service->entrypoint.argv : &image->entrypoint);
	strings_extend(argv, own_arguments ? &service->command.argv : &image->arguments);
}

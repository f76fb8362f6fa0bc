#include "node/storage/image_volumes.h"

#include "base/text.h"
#include "spec/stack/image.h"
#include "spec/stack/mounts.h"
#include "spec/yaml/limits.h"

/* Docker would mount a volume inside a mount too. Here that would hide the data that is there. */
static bool is_covered(const struct service *service, const char *path)
{
	list_each (mount, &service->mounts)
		if (mount_below(path, mount->target))
			return true;
	/* The stack's own /src and /tmp would hide the volume. */
	return mount_below(path, "/src") || mount_below(path, "/tmp");
}

void image_volumes_list(const struct image *image, const struct service *service, unsigned replica,
			struct pairs *volumes)
{
	owned(char) owner = replica > 1 ? text_format("%s.%u", service->name, replica) :
					  text_copy(service->name);

	list_each (written, &image->volumes) {
		owned(char) path = text_format("/%s", *written);
		scoped(error) unusable = { 0 };

		if (volumes->count < LIMIT_MOUNTS && mount_refine_target(&path, &unusable) == 0 &&
		    !is_covered(service, path))
			pairs_setf(volumes, path, "state/anonymous/%s%s", owner, path);
	}
}

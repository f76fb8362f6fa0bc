/* Launch files, which are all that the launcher parses. The holder parses only one number. */
#include "fuzz.h"

#include <string.h>

#include "base/launch.h"

static void fuzz(const char *bytes, size_t size, const char *text UNUSED)
{
	scoped(launch) launch = { 0 };
	scoped(launch) again = { 0 };
	scoped(buffer) written = { 0 };
	scoped(buffer) rewritten = { 0 };
	scoped(error) err = { 0 };

	if (launch_decode(bytes, size, &launch, &err) < 0)
		return;
	assert(launch.argv.count > 0 && launch.user != 0 && launch.user != (uid_t)-1);
	launch_encode(&launch, &written);
	assert(launch_decode(written.data, written.size, &again, &err) == 0);
	launch_encode(&again, &rewritten);
	assert(written.size == rewritten.size &&
	       memcmp(written.data, rewritten.data, written.size) == 0);
}

#include "spec/stack/etc.h"

#include <limits.h>
#include <string.h>

#include "spec/fields/forms.h"

static int refine_directory(char **name, struct error *err)
{
	size_t length = strspn(*name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
				      "0123456789._+-");

	if (length > 0 && length <= NAME_MAX && !(*name)[length] && **name != '.')
		return 0;
	error_set(err, FAULT_INPUT, "'%.60s' is not the name of a directory in /etc", *name);
	return error_hint(err, "write 'php' for /etc/php: letters, digits, '.', '_', '-' and '+', "
			       "with no dot in front");
}

const struct type type_etc = { &form_set, .refine = refine_directory,
			       .pattern = "^[A-Za-z0-9_+-][A-Za-z0-9._+-]{0,254}$" };

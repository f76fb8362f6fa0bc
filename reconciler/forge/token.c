#include "forge/token.h"

#include <ctype.h>
#include <string.h>

bool forge_is_token(const char *text)
{
	if (!text || !*text || strlen(text) > FORGE_TOKEN_MAX)
		return false;
	for (const char *at = text; *at; at++)
		if (!isgraph((unsigned char)*at))
			return false;
	return true;
}

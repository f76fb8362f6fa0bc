#include "base/file_kind.h"

#include <sys/stat.h>

const char *file_kind_describe(mode_t mode)
{
	return S_ISREG(mode)  ? "a file" :
	       S_ISDIR(mode)  ? "a directory" :
	       S_ISLNK(mode)  ? "a symbolic link" :
	       S_ISFIFO(mode) ? "a FIFO" :
	       S_ISSOCK(mode) ? "a socket" :
				"a device";
}

bool file_kind_is_copied(mode_t mode)
{
	return S_ISREG(mode) || S_ISDIR(mode) || S_ISLNK(mode);
}

mode_t file_umask(void)
{
	mode_t mask = umask(0);

	umask(mask);
	return mask;
}

void file_fill_refusal(struct error *err, const char *verb, const char *path)
{
	int code = errno;

	error_fill_code(err, code, "cannot %s '%s'", verb, path);
	err->kind = code == ENOENT ? FAULT_MISSING : FAULT_INPUT;
}

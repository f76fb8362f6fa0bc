#include "api/console_files.h"

#include <string.h>

#include "base/text.h"

/*
 * The Makefile defines CONSOLE_FILES as the files' names, with commas between. For each, the
 * assembler adds the name and the contents, and ends both with a zero byte. An empty name is last.
 */
__asm__(".pushsection .rodata\n"
	"console_files:\n"
	".irp name, " CONSOLE_FILES "\n"
	".asciz \"\\name\"\n"
	".incbin \"reconciler/console/\\name\"\n"
	".byte 0\n"
	".endr\n"
	".byte 0\n"
	".popsection");
extern const char console_files[] __attribute__((visibility("hidden")));

static const char *after(const char *text)
{
	return text + strlen(text) + 1;
}

const char *console_file(const char *name)
{
	for (const char *each = console_files; *each; each = after(after(each)))
		if (text_equal(each, name))
			return after(each);
	return NULL;
}

/*
 * A tool: its description, and the function that runs it. Each is a client of the API, so it has no
 * right that its key lacks. Its result is text for a model to read, or an image.
 */
#pragma once

#include "base/buffer.h"
#include "cli/cli.h"

enum { PARAMETERS_MAX = 10, RESULT_MAX = 128 << 10, WHOLE_RESULT_MAX = 4 << 20 };

/* What a client is told, so that it knows when to ask its user first. */
enum effect {
	EFFECT_READS,	 /* it changes nothing */
	EFFECT_ADDS,	 /* it loses nothing that was there */
	EFFECT_DESTROYS, /* it can overwrite, delete or stop something */
};

enum parameter_type { TYPE_STRING, TYPE_INTEGER, TYPE_BOOLEAN, TYPE_STRING_MAP };

struct parameter {
	const char *name;
	enum parameter_type type; /* an integer is never negative */
	const char *description;
	bool required;
};

/* clang-format off */
#define PARAMETER_STACK { "stack", TYPE_STRING, "The stack's name.", true }
#define PARAMETER_PATH \
	{ "path", TYPE_STRING, "Absolute, or from /src (with 'service', from its workdir).", true }
#define PARAMETER_SERVICE \
	{ "service", TYPE_STRING, "Use this service's environment, /src and workdir." }
#define PARAMETER_ROOT \
	{ "root", TYPE_BOOLEAN, "Act as root inside the stack, if the stack is allowed that." }
#define PARAMETER_WHOLE \
	{ "whole", TYPE_BOOLEAN, "Allow up to 4 MiB, which is for programs and too much to read." }
/* clang-format on */

/* The arguments and the output of one call of a tool. */
struct tool_run {
	const struct invocation *cli;
	const char *stack; /* or NULL */
	json_t *arguments; /* the others; most tools pass them on as they are */
	/*
	 * The most bytes to give of a file, a patch, a log or a status; "whole" raises it. A
	 * program would take a part for all of it, so beyond this any but `logs` fails.
	 */
	size_t max;
	struct buffer text;
	json_t *image; /* an item of content that follows the text; or NULL */
	bool failed;   /* the API has answered, but what was asked for did not go well */
};

struct tool {
	const char *name;
	int (*run)(struct tool_run *run, struct error *err);
	enum effect effect;
	const char *description;
	struct parameter parameters[PARAMETERS_MAX]; /* ended by an empty one */
	bool reaches_out;			     /* it can act beyond this host */
};

/* The tool's item of tools/list. */
json_t *tool_describe(const struct tool *tool);
/* Copies the arguments into `checked`. `given` may be NULL. */
int tool_check_arguments(const struct tool *tool, const json_t *given, json_t *checked,
			 struct error *err);

/* These three give a result of tools/call. The first blocks, and takes checked arguments. */
json_t *tool_call(const struct tool *tool, const struct invocation *cli, const json_t *arguments);
json_t *tool_text_result(const char *text, bool failed);
json_t *tool_error_result(const struct error *err);

/* For `run`: sends its arguments to a route below its stack, such as "/verify". */
int tool_ask(const struct tool_run *run, const char *method, const char *below, json_t **reply,
	     struct error *err);
/* These two remove an argument that the API does not take, and give it; or false, or 0. */
bool tool_take_flag(struct tool_run *run, const char *name);
size_t tool_take_number(struct tool_run *run, const char *name);
void tool_add_json(struct tool_run *run, const json_t *json);
/* Adds a line in square brackets, which tells a remark of Paddock's from what a stack wrote. */
void tool_add_note(struct tool_run *run, const char *format, ...) PRINTF_LIKE(2);

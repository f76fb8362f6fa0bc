#include "helpers/builder/bases.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "helpers/builder/instructions.h"

#if defined(__aarch64__)
#define ARCHITECTURE "arm64"
#else
#define ARCHITECTURE "amd64"
#endif

struct stages {
	struct stage {
		char *name; /* or NULL */
		struct pairs
			inputs; /* the stages and images that it reads: as written -> expanded */
		bool needed;
	} * items;
	size_t count;
};

struct scan {
	const struct recipe *recipe;
	struct pairs globals; /* the ARGs before the first FROM, which are all that a FROM sees */
	struct pairs locals;  /* those of the present stage */
	struct stages stages;
};

static void scan_release(struct scan *scan)
{
	list_each (stage, &scan->stages) {
		free(stage->name);
		pairs_release(&stage->inputs);
	}
	free(scan->stages.items);
	pairs_release(&scan->globals);
	pairs_release(&scan->locals);
}

static void add_platform(struct pairs *values)
{
	pairs_set(values, "BUILDOS", "linux");
	pairs_set(values, "TARGETOS", "linux");
	pairs_set(values, "BUILDARCH", ARCHITECTURE);
	pairs_set(values, "TARGETARCH", ARCHITECTURE);
	pairs_set(values, "BUILDPLATFORM", "linux/" ARCHITECTURE);
	pairs_set(values, "TARGETPLATFORM", "linux/" ARCHITECTURE);
}

/* The word is "NAME" or "NAME=DEFAULT". */
static void declare(struct scan *scan, const char *word)
{
	struct pairs *values = scan->stages.count > 0 ? &scan->locals : &scan->globals;
	const char *equals = strchr(word, '=');
	owned(char) name = text_slice(word, strcspn(word, "="));
	const char *given = pairs_get(&scan->recipe->args, name);
	owned(char) value = given  ? text_copy(given) :
			    equals ? word_expand(equals + 1, values) :
				     text_copy(pairs_get(&scan->globals, name));

	if (value)
		pairs_set(values, name, value);
}

static void add_input(struct scan *scan, const char *written)
{
	owned(char) expanded = word_expand(written, &scan->locals);

	pairs_set(&scan->stages.items[scan->stages.count - 1].inputs, written, expanded);
}

/* FROM [--FLAG]... IMAGE [AS NAME] */
static int begin_stage(struct scan *scan, const struct instruction *from, struct error *err)
{
	char *const *word = from->words.items + 1;

	while (*word && text_after(*word, "--"))
		word++;

	owned(char) image = word_expand(*word ? *word : "", &scan->globals);

	if (!*image)
		return error_set(err, FAULT_INPUT, "%s:%u: FROM names no image", scan->recipe->file,
				 from->line);
	*list_add(&scan->stages) = (struct stage){ word[1] ? text_copy(word[2]) : NULL };
	pairs_release(&scan->locals);
	pairs_extend(&scan->locals, &scan->globals);
	add_input(scan, *word);
	return 0;
}

static void read_flags(struct scan *scan, const struct instruction *instruction)
{
	for (char **flag = instruction->words.items + 1; *flag && text_after(*flag, "--"); flag++) {
		scoped(strings) options = { 0 };

		if (text_after(*flag, "--mount="))
			strings_split(&options, text_after(*flag, "--mount="), ",");
		else
			strings_add(&options, text_after(*flag, "--"));
		list_each (option, &options)
			if (text_after(*option, "from="))
				add_input(scan, text_after(*option, "from="));
	}
}

static int read_stages(struct scan *scan, const char *text, struct error *err)
{
	scoped(instructions) instructions = { 0 };

	instructions_parse(text, &instructions);
	list_each (instruction, &instructions) {
		if (instruction_is(instruction, "FROM") && begin_stage(scan, instruction, err) < 0)
			return -1;
		for (size_t i = 1;
		     instruction_is(instruction, "ARG") && instruction->words.items[i]; i++)
			declare(scan, instruction->words.items[i]);
		if (scan->stages.count > 0 &&
		    (instruction_is(instruction, "COPY") || instruction_is(instruction, "RUN")))
			read_flags(scan, instruction);
	}
	if (scan->stages.count == 0)
		return error_set(err, FAULT_INPUT, "'%s' has no FROM", scan->recipe->file);
	return 0;
}

/* The stage of that name or number among the first `count`, or NULL. */
static struct stage *find_stage(const struct stages *stages, size_t count, const char *name)
{
	uint64_t number = 0;

	for (size_t i = count; i-- > 0;)
		if (stages->items[i].name && strcasecmp(stages->items[i].name, name) == 0)
			return &stages->items[i];
	return text_to_number(name, UINT32_MAX, &number) && number < count ?
		       &stages->items[number] :
		       NULL;
}

static void add_base(struct bases *bases, const struct pair *input)
{
	strings_add_once(&bases->references, input->value);
	pairs_set(&bases->spellings, input->key, input->value);
}

/* A stage reads only earlier ones, so one pass from the last finds all that are needed. */
static void collect(const struct stages *stages, struct bases *bases)
{
	for (size_t i = stages->count; i-- > 0;) {
		if (!stages->items[i].needed)
			continue;
		list_each (input, &stages->items[i].inputs) {
			struct stage *earlier = find_stage(stages, i, input->value);

			if (earlier)
				earlier->needed = true;
			else if (!text_equal(input->value, "scratch"))
				add_base(bases, input);
		}
	}
}

int bases_find(const struct recipe *recipe, struct bases *bases, struct error *err)
{
	scoped(scan) scan = { recipe };
	scoped(buffer) text = { 0 };
	struct stages *stages = &scan.stages;

	add_platform(&scan.globals);
	if (!file_exists(recipe->file))
		return error_set(err, FAULT_INPUT, "the source has no file '%s'", recipe->file);
	if (!directory_exists(recipe->context))
		return error_set(err, FAULT_INPUT, "the source has no directory '%s'",
				 recipe->context);
	if (file_read(recipe->file, DOCKERFILE_MAX, &text, err) < 0 ||
	    read_stages(&scan, buffer_text(&text), err) < 0)
		return -1;

	struct stage *target = *recipe->target ? find_stage(stages, stages->count, recipe->target) :
						 &stages->items[stages->count - 1];

	if (!target)
		return error_set(err, FAULT_INPUT, "'%s' has no stage '%s'", recipe->file,
				 recipe->target);
	target->needed = true;
	collect(stages, bases);
	return 0;
}

void bases_release(struct bases *bases)
{
	strings_release(&bases->references);
	pairs_release(&bases->spellings);
}

void recipe_release(struct recipe *recipe)
{
	pairs_release(&recipe->args);
}

#include "spec/yaml/problem.h"

#include <string.h>

#include "base/text.h"

struct problem *problems_add(struct problems *problems, const char *file, unsigned line,
			     unsigned column, const char *format, ...)
{
	struct problem *problem = list_add(problems);

	*problem = (struct problem){ .file = text_copy(file), .line = line, .column = column };
	problem->message = TEXT_FROM_ARGUMENTS(format);
	return problem;
}

void problems_extend(struct problems *problems, const struct problems *more)
{
	list_each (problem, more) {
		struct problem *copy = problems_add(problems, problem->file, problem->line,
						    problem->column, "%s", problem->message);

		copy->hint = text_copy(problem->hint);
		copy->inherited = problem->inherited;
	}
}

static int compare_problems(const void *left, const void *right)
{
	const struct problem *a = left, *b = right;
	int order = strcmp(a->file, b->file);

	if (order != 0)
		return order;
	if (a->line != b->line)
		return a->line < b->line ? -1 : 1;
	if (a->column != b->column)
		return a->column < b->column ? -1 : 1;
	return strcmp(a->message, b->message);
}

void problems_sort(struct problems *problems)
{
	if (problems->count > 1)
		qsort(problems->items, problems->count, sizeof(struct problem), compare_problems);
}

static void problem_release(struct problem *problem)
{
	free(problem->file);
	free(problem->message);
	free(problem->hint);
}

/* The order must not depend on qsort(), since it decides which hint is kept. */
static int compare_with_hints(const void *left, const void *right)
{
	const struct problem *a = left, *b = right;
	int order = compare_problems(a, b);

	return order != 0 ? order : strcmp(a->hint ? a->hint : "", b->hint ? b->hint : "");
}

void problems_sort_unique(struct problems *problems)
{
	size_t kept = 0;

	if (problems->count > 1)
		qsort(problems->items, problems->count, sizeof(struct problem), compare_with_hints);
	list_each (problem, problems)
		if (kept > 0 && compare_problems(&problems->items[kept - 1], problem) == 0)
			problem_release(problem);
		else
			problems->items[kept++] = *problem;
	problems->count = kept;
}

void problems_truncate(struct problems *problems, size_t max)
{
	if (problems->count <= max)
		return;
	while (problems->count > max + 1)
		problem_release(&problems->items[--problems->count]);
	text_move(&problems->items[max].message,
		  text_format("more than %zu problems; the rest are not listed", max));
	text_set(&problems->items[max].hint, NULL);
}

void problems_release(struct problems *problems)
{
	list_each (problem, problems)
		problem_release(problem);
	free(problems->items);
	*problems = (struct problems){ 0 };
}

json_t *problems_to_json(const struct problems *problems)
{
	json_t *array = json_array();

	list_each (problem, problems) {
		json_t *item = json_object();

		json_object_set_new(item, "file", json_text(problem->file));
		json_object_set_new(item, "line", json_integer(problem->line));
		json_object_set_new(item, "column", json_integer(problem->column));
		json_object_set_new(item, "message", json_text(problem->message));
		json_object_set_new(item, "hint", json_text(problem->hint));
		json_array_append_new(array, item);
	}
	return array;
}

void problems_from_json(const json_t *array, struct problems *into)
{
	json_each (item, array) {
		const char *file = json_get_text(item, "file");
		const char *message = json_get_text(item, "message");
		unsigned line = (unsigned)json_get_number(item, "line");
		unsigned column = (unsigned)json_get_number(item, "column");
		struct problem *problem = problems_add(into, file ? file : "", line, column, "%s",
						       message ? message : "");

		problem->hint = text_copy(json_get_text(item, "hint"));
	}
}

void problems_print(const struct problems *problems, FILE *to)
{
	list_each (problem, problems) {
		scoped(error) err = { 0 };

		problem_to_error(problem, &err);
		error_print(&err, to);
	}
}

void problems_print_warnings(const struct problems *warnings, FILE *to)
{
	list_each (warning, warnings) {
		owned(char) message = text_one_line(warning->message);
		scoped(error) rest = { 0 };

		fprintf(to, "warning: %s\n", message);
		problem_to_error(warning, &rest);
		text_set(&rest.text, NULL);
		error_print(&rest, to);
	}
}

int problem_to_error(const struct problem *problem, struct error *err)
{
	error_set(err, FAULT_INPUT, "%s", problem->message);
	err->place = text_format("%s:%u:%u", problem->file, problem->line, problem->column);
	err->hint = text_copy(problem->hint);
	return -1;
}

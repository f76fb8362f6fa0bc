#include "supervision/route.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "supervision/traffic.h"

/* Each further line is a keyword and one value. */
#define FIRST_LINE "version 1\n"

enum { FILE_MAX = 1 << 20 };

char *route_path(const char *traffic, const char *service)
{
	return text_format("%s/%s" TRAFFIC_ROUTE_SUFFIX, traffic, service);
}

static void read_line(char *line, struct route *route)
{
	const char *keyword = strsep(&line, " ");
	uint64_t seconds = 0;

	if (!line)
		return;
	if (text_equal(keyword, "hold") && text_to_number(line, INT32_MAX, &seconds))
		route->hold_s = (int64_t)seconds;
	else if (text_equal(keyword, "serving"))
		strings_add(&route->serving, line);
	else if (text_equal(keyword, "candidate"))
		strings_add(&route->candidates, line);
	else if (text_equal(keyword, "bystander"))
		strings_add(&route->bystanders, line);
}

void route_read(const char *path, struct route *route)
{
	scoped(error) ignored = { 0 };
	scoped(buffer) text = { 0 };

	route_release(route);
	if (file_read(path, FILE_MAX, &text, &ignored) < 0 ||
	    !text_after(buffer_text(&text), FIRST_LINE))
		return;
	for (char *rest = text.data + strlen(FIRST_LINE); rest;)
		read_line(strsep(&rest, "\n"), route);
}

static void add_lines(struct buffer *text, const char *keyword, const struct strings *values)
{
	list_each (value, values)
		buffer_printf(text, "%s %s\n", keyword, *value);
}

int route_write(const char *path, const struct route *route, struct error *err)
{
	scoped(buffer) text = { 0 };

	buffer_printf(&text, FIRST_LINE "hold %lld\n", (long long)route->hold_s);
	add_lines(&text, "serving", &route->serving);
	add_lines(&text, "candidate", &route->candidates);
	add_lines(&text, "bystander", &route->bystanders);
	return file_replace_text(path, text.data, (struct file_options){ 0 }, err);
}

void route_release(struct route *route)
{
	strings_release(&route->serving);
	strings_release(&route->candidates);
	strings_release(&route->bystanders);
	route->hold_s = 0;
}

#include "notify/notification.h"

#include "base/text.h"
#include "forge/markdown.h"

#define ZERO_WIDTH_SPACE "\u200b"

static const char *const event_names[] = {
	[EVENT_FAILED] = "failed",	   [EVENT_UNHEALTHY] = "unhealthy",
	[EVENT_RUN_FAILED] = "run-failed", [EVENT_HELD] = "held",
	[EVENT_RECOVERED] = "recovered",
};

const struct codec codec_event = { CODEC_ENUM(event_names) };

#define AT(member) offsetof(struct notification, member)

static const struct codec_field fields[] = {
	{ "event", &codec_event, AT(event), CODEC_REQUIRED },
	{ "stack", &codec_text, AT(stack) },
	{ "service", &codec_text, AT(service) },
	{ "message", &codec_text, AT(message), CODEC_REQUIRED },
	{ "commit", &codec_text, AT(commit) },
	{ "time", &codec_moment, AT(time) },
	{ "id", &codec_hex, AT(id), CODEC_REQUIRED },
	{ "targets", &codec_strings, AT(targets) },
	{ 0 },
};

static const struct codec codec_notification = { CODEC_STRUCT(notification, fields) };
const struct codec codec_notifications = { CODEC_LIST(&codec_notification) };

const char *event_name(enum event event)
{
	return event_names[event];
}

/*
 * Slack reads mentions and links between angle brackets, even in a code span. It also links a bare
 * URL there, unless something parts the scheme from the rest.
 */
static void add_code(struct buffer *text, const char *lead, const char *foreign)
{
	owned(char) code = markdown_code(foreign);

	buffer_add_text(text, lead);
	for (const char *at = code; *at; at++)
		if (*at == '&')
			buffer_add_text(text, "&amp;");
		else if (*at == '<')
			buffer_add_text(text, "&lt;");
		else if (*at == '>')
			buffer_add_text(text, "&gt;");
		else if (text_after(at, "://"))
			buffer_add_text(text, ":" ZERO_WIDTH_SPACE);
		else
			buffer_add(text, at, 1);
}

static json_t *to_slack(const struct notification *notification, const char *host)
{
	scoped(buffer) text = { 0 };

	buffer_printf(&text, "*%s*", event_name(notification->event));
	if (notification->stack)
		add_code(&text, " ", notification->stack);
	add_code(&text, " on ", host);
	if (notification->commit)
		buffer_printf(&text, " at `%.7s`", notification->commit);
	add_code(&text, ": ", notification->message);
	return json_pack("{so}", "text", json_text(buffer_text(&text)));
}

static json_t *to_json(const struct notification *notification, const char *host)
{
	return json_pack("{ss so so so so so so}", "event", event_name(notification->event), "host",
			 json_text(host), "stack", json_text(notification->stack), "service",
			 json_text(notification->service), "message",
			 json_text(notification->message), "commit",
			 json_text(notification->commit), "time", json_moment(notification->time));
}

char *notification_body(const struct notification *notification, const char *host,
			enum notify_format format)
{
	owned(json) body = NULL;

	switch (format) {
	case NOTIFY_JSON:
		body = to_json(notification, host);
		break;
	case NOTIFY_SLACK:
		body = to_slack(notification, host);
		break;
	}
	return json_canonical(body);
}

void notification_release(struct notification *notification)
{
	codec_release(&codec_notification, notification);
}

void notifications_release(struct notifications *notifications)
{
	codec_release_list(&codec_notifications, notifications);
}

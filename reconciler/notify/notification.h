/* One thing that people are told, and the body that each format makes of it. */
#pragma once

#include "model/codec.h"
#include "spec/host/notify_config.h"

enum event { EVENT_FAILED, EVENT_UNHEALTHY, EVENT_RUN_FAILED, EVENT_HELD, EVENT_RECOVERED };

struct notification {
	enum event event;
	char *stack;   /* NULL if it is about the main branch's specs */
	char *service; /* or NULL */
	char *message;
	char *commit; /* or NULL */
	int64_t time;

	/* These two are set when it enters the outbox. */
	char *id;		/* the same in every try, so that a receiver can drop repeats */
	struct strings targets; /* the ids of those that have yet to get it */
};

struct notifications {
	struct notification *items;
	size_t count;
};

extern const struct codec codec_event;
extern const struct codec codec_notifications;

const char *event_name(enum event event);
/* The JSON text to post, for the caller to free. */
char *notification_body(const struct notification *notification, const char *host,
			enum notify_format format);
void notification_release(struct notification *notification);
void notifications_release(struct notifications *notifications);

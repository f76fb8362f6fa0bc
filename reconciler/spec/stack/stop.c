#include "spec/stack/stop.h"

#include <signal.h>
#include <string.h>

#include "base/text.h"
#include "spec/fields/forms.h"

/* Reads "SIGINT", "int" or "2". Returns 0 for other text. */
static int signal_from(const char *text)
{
	const char *name = strncasecmp(text, "SIG", strlen("SIG")) == 0 ? text + strlen("SIG") :
									  text;
	uint64_t written = 0;

	text_to_number(text, NSIG, &written);
	for (int number = 1; number < NSIG; number++)
		if (sigabbrev_np(number) &&
		    (written == (uint64_t)number || strcasecmp(name, sigabbrev_np(number)) == 0))
			return number;
	return 0;
}

static int refine_signal(char **text, struct error *err)
{
	int number = signal_from(*text);

	if (!number || number == SIGSTOP) {
		error_set(err, FAULT_INPUT, "'%.60s' is no signal that ends a program", *text);
		return error_hint(err, "write a name such as SIGTERM, SIGINT or SIGQUIT");
	}
	text_move(text, text_format("SIG%s", sigabbrev_np(number)));
	return 0;
}

static void read_maybe(const struct type *type UNUSED, const struct field_context *context,
		       const struct yaml_node *node, void *slot)
{
	bool value = false;

	if (type_read(&type_flag, context, node, &value) == 0)
		*(enum maybe *)slot = value ? MAYBE_TRUE : MAYBE_FALSE;
}

static json_t *maybe_to_json(const struct type *type UNUSED, const void *slot)
{
	enum maybe value = *(const enum maybe *)slot;

	return value == MAYBE_ABSENT ? NULL : json_boolean(value == MAYBE_TRUE);
}

static json_t *maybe_schema(const struct type *type UNUSED)
{
	return type_flag.form->schema(&type_flag);
}

static const struct form form_maybe = { read_maybe, maybe_to_json, maybe_schema };
static const struct type type_maybe = { &form_maybe };
static const struct type type_signal = { &form_text, .refine = refine_signal };
static const struct type type_timeout = { &form_duration, .min = 1, .max = STOP_TIMEOUT_MAX_S };

static const struct field fields[] = {
	{ "signal", &type_signal, offsetof(struct stop, signal), 0,
	  "The signal that asks it to stop. The default is its image's STOPSIGNAL, or SIGTERM." },
	{ "timeout", &type_timeout, offsetof(struct stop, timeout_s), 0,
	  "How long it has to stop before it is killed. The default is 10s." },
	{ "all", &type_maybe, offsetof(struct stop, all), 0,
	  "Whether the program's children get the signal too. The default is true for a store." },
	{ 0 },
};

const struct type type_stop = { &form_object, .fields = fields, .overlay = OVERLAY_KEYS };

int stop_signal(const struct service *service, const char *of_image)
{
	const char *name = service->stop.signal ? service->stop.signal : of_image;
	int number = name ? signal_from(name) : 0;

	return number ? number : SIGTERM;
}

int64_t stop_timeout_s(const struct service *service)
{
	return service->stop.timeout_s ? service->stop.timeout_s : STOP_DEFAULT_TIMEOUT_S;
}

bool stop_signals_all(const struct service *service)
{
	return service->stop.all == MAYBE_ABSENT ? service->type == SERVICE_STORE :
						   service->stop.all == MAYBE_TRUE;
}

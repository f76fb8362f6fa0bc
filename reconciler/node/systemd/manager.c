#include "node/systemd/manager.h"

#include <string.h>

int manager_failure(int result, const sd_bus_error *said, struct error *err)
{
	if (sd_bus_error_has_names(said, SYSTEMD_SERVICE ".NoSuchUnit",
				   SYSTEMD_SERVICE ".NoSuchProcess"))
		return error_set(err, FAULT_MISSING, "systemd says: %s", said->message);
	if (said->message)
		return error_set(err, FAULT_TRANSIENT, "systemd says: %s", said->message);
	return error_code(err, -result, "cannot talk to systemd");
}

int manager_message(struct host *host, const char *method, sd_bus_message **out, struct error *err)
{
	int result = sd_bus_message_new_method_call(host_bus(host), out, SYSTEMD_SERVICE,
						    SYSTEMD_PATH, SYSTEMD_MANAGER, method);

	return result < 0 ? error_code(err, -result, "cannot talk to systemd") : 0;
}

int manager_send(struct host *host, sd_bus_message *message, sd_bus_message **reply,
		 struct error *err)
{
	scoped_bus_error said = SD_BUS_ERROR_NULL;
	int result = sd_bus_call(host_bus(host), message, 0, &said, reply);

	return result < 0 ? manager_failure(result, &said, err) : 0;
}

int manager_call(struct host *host, const char *method, sd_bus_message **reply, struct error *err,
		 const char *types, ...)
{
	owned(message) message = NULL;
	va_list arguments;

	if (manager_message(host, method, &message, err) < 0)
		return -1;
	va_start(arguments, types);

	int result = sd_bus_message_appendv(message, types, arguments);

	va_end(arguments);
	if (result < 0)
		return error_code(err, -result, "cannot ask systemd for %s", method);
	return manager_send(host, message, reply, err);
}

int manager_reload(struct host *host, struct error *err)
{
	return manager_call(host, "Reload", NULL, err, "");
}

int manager_command(struct host *host, const char *method, sd_bus_message **reply,
		    struct error *err, const char *types, ...)
{
	scoped_bus_error refusal = SD_BUS_ERROR_NULL;
	owned(message) call = NULL;
	va_list arguments;
	int result = sd_bus_message_new_method_call(host_bus(host), &call, SYSTEMD_SERVICE,
						    SYSTEMD_PATH, SYSTEMD_MANAGER, method);

	va_start(arguments, types);
	if (result >= 0)
		result = sd_bus_message_appendv(call, types, arguments);
	va_end(arguments);
	if (result >= 0)
		result = sd_bus_call(host_bus(host), call, 0, &refusal, reply);
	if (result < 0)
		return error_set(err, FAULT_TRANSIENT, "systemd failed at %s: %s", method,
				 refusal.message ? refusal.message : strerror(-result));
	return 0;
}

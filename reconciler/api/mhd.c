#include "api/mhd.h"

#include <dlfcn.h>

struct mhd mhd;

#define LOAD(name) (mhd.name = dlsym(library, "MHD_" #name))

int mhd_load(struct error *err)
{
	void *library = dlopen("libmicrohttpd.so.12", RTLD_NOW);

	if (library && LOAD(add_response_header) && LOAD(create_response_from_buffer) &&
	    LOAD(destroy_response) && LOAD(get_connection_info) && LOAD(get_connection_values) &&
	    LOAD(get_daemon_info) && LOAD(get_timeout) && LOAD(http_unescape) &&
	    LOAD(lookup_connection_value) && LOAD(queue_response) && LOAD(resume_connection) &&
	    LOAD(run) && LOAD(start_daemon) && LOAD(stop_daemon) && LOAD(suspend_connection))
		return 0;
	error_set(err, FAULT_PASSING, "cannot load libmicrohttpd: %s", dlerror());
	return error_hint(err, "on Debian, install libmicrohttpd12");
}

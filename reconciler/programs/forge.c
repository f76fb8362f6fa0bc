/* paddock-forge: talks to the forge and posts notifications, as a user of its own. */
#include "forge/client/handlers.h"
#include "forge/client/http.h"
#include "worker/privileges.h"

enum { MEMORY_BYTES = 1 << 30 };

/* It keeps the host's root directory, for the resolver's files and the CA certificates. */
static int prepare(const json_t *setup UNUSED, struct error *err)
{
	const struct confinement confinement = {
		.user = USER_FORGE,
		.keeps_network = true,
		.memory_bytes = MEMORY_BYTES,
	};

	http_load_ca_bundle();
	return privileges_drop(&confinement, err);
}

int main(void)
{
	return worker_serve(&(struct worker_service){ prepare, forge_handlers });
}

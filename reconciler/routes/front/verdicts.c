#include "routes/front/verdicts.h"

json_t *verdict_new(enum verdict kind)
{
	return json_pack("{ss}", "verdict", verdict_names[kind]);
}

json_t *verdict_undecided(const char *session_id)
{
	return json_pack("{ss ss}", "verdict", verdict_names[VERDICT_UNDECIDED], "awaits",
			 session_id);
}

json_t *verdict_refusing(const struct route_parts *parts, enum verdict kind)
{
	owned(char) console = config_console_url(parts->setup->config);
	json_t *verdict = verdict_new(kind);

	json_object_set_new(verdict, "sign_in", json_text(console));
	return verdict;
}

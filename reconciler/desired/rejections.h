/* Records in the trail that the main branch has invalid specs. */
#pragma once

#include "ledger/ledger.h"
#include "model/desired.h"

/* Invalid specs get one commit in the trail, and no other until the list of them changes. */
void rejections_record(struct ledger *ledger, const struct desired *main);

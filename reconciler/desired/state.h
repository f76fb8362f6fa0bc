/* What the files of this folder share. Nothing outside the folder includes this. */
#pragma once

#include "desired/first_fetch.h"
#include "desired/tracker.h"

struct tracker {
	struct loop *loop;
	struct setup *setup;
	struct ledger *ledger;
	struct forge_queue *forge;

	struct readers *readers;
	struct source_cache *cache;
	struct desired *main, *desired;
	struct first_fetch first_fetch;
	struct follower *follower;
	struct reviews *reviews;
	struct requests *requests;
};

/* paddock-reader: reads commits, pull requests and requests for the reconciler, without root. */
#include "reader/declarations.h"
#include "reader/history.h"
#include "reader/merge_check.h"
#include "reader/process.h"
#include "reader/ranges.h"
#include "reader/requested.h"
#include "reader/review.h"
#include "reader/workflow_file.h"
#include "worker/serve.h"

static const struct worker_handler handlers[] = {
	{ "commit", reader_read_commit },      { "review", reader_review },
	{ "decide", reader_decide },	       { "submit", reader_submit },
	{ "resolve", reader_resolve },	       { "unmerged", reader_list_unmerged },
	{ "ranges", reader_walk_ranges },      { "workflow", reader_read_workflow },
	{ "check-merge", reader_check_merge }, { 0 },
};

int main(void)
{
	return worker_serve(&(struct worker_service){ reader_prepare, handlers });
}

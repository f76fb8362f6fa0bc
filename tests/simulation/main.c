/* Runs 20,000 histories or, given a seed, that one with every step shown. */
#include "base/text.h"
#include "simulation.h"

enum { HISTORIES = 20000 };

int main(int argc, char **argv)
{
	scoped(catalogue) catalogue = { 0 };
	uint64_t seed = 0;

	catalogue_load(&catalogue);
	if (argc == 2 && text_to_number(argv[1], UINT64_MAX, &seed)) {
		history_run(&catalogue, seed, true);
		return 0;
	}
	if (argc > 1) {
		fputs("usage: simulation [SEED]\n", stderr);
		return 2;
	}
	for (seed = 1; seed <= HISTORIES; seed++)
		history_run(&catalogue, seed, false);
	if (!states_are_covered()) {
		fputs("simulation: no history takes one of the steps in states.c\n", stderr);
		return 1;
	}
	printf("simulation: %d histories kept every promise\n", HISTORIES);
	return 0;
}

/* The files of reconciler/console/. They are part of the program, whose root directory is empty. */
#pragma once

/* The text of the file with that path below the folder; NULL if there is none. */
const char *console_file(const char *name);

/* Prints the manual page paddock(1), made from the commands' descriptions. */
#pragma once

void man_page_print(void);

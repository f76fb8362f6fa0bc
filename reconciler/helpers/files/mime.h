/* Chooses a file's media type by the ending of its name. */
#pragma once

const char *mime_type(const char *path);

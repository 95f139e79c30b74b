/* Links in the local file system. Any thread. */
#pragma once

/* The link on an absolute path whose target is missing, for the caller to free; or NULL. */
char *find_dangling_link(const char *path);

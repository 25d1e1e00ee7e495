#pragma once

#include <stddef.h>

/* That many bytes, at most 256, from the kernel's generator, as text that is safe in a URL. */
const char *random_word(size_t bytes);

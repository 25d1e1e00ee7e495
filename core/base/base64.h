/* The two encodings of RFC 4648. */
#pragma once

#include "core/base/text.h"

const char *base64_of(struct text bytes);

/* With the alphabet for URLs, and no padding. */
const char *base64url_of(struct text bytes);

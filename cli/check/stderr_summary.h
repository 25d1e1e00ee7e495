/* The part of a server's stderr that is worth one line. */
#pragma once

#include "core/config/redactor.h"

/* Its end, without stack frames, and led by the line that names the error if that is further up. */
const char *stderr_summary(const struct redactor *redactor, struct text errors);

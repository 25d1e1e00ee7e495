/* The explanation as data. docs/troubleshooting.md documents its fields. It holds no value. */
#pragma once

#include "core/resolve/resolve.h"

json_t *explain_json(const struct result *result);

/* What VS Code, its other builds and the extensions in them share. */
#pragma once

#include "core/clients/client.h"

/* The files under each build's "User" folder. `builds` is a pattern for those in ~/.config. */
// clang-format off
#define EDITOR_PLACES(builds, files, beyond_shims) \
    {"XDG_CONFIG_HOME", ".config", builds "/User/" files, .is_beyond_shims = (beyond_shims)}, \
    {NULL, ".", ".vscode-server{,-insiders}/data/User/" files, .is_beyond_shims = (beyond_shims)}, \
    {"XDG_DATA_HOME", ".local/share", "code-server/User/" files, .is_beyond_shims = (beyond_shims)}, \
    {NULL, ".var/app", "*/config/" builds "/User/" files, .is_sandboxed = true}
// clang-format on

/* The launchers that are too long to stand in their client's file. */
#pragma once

#include "core/adapter/launch.h"

void plan_claude(struct launch *launch);
void plan_codex(struct launch *launch);
void plan_gemini(struct launch *launch);

/* For OpenCode and Kilo, whose variables and files are named after their programs. */
void plan_opencode(struct launch *launch);

const char *codex_home(const struct launch *launch);
const char *gemini_extensions(const struct launch *launch);

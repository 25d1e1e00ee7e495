/* What `check` says to a server: a greeting, and a request for its tools. */
#pragma once

#include "cli/check/probe.h"

struct dialogue_outcome {
    string_list tools;
    double seconds_to_greet;
};

/* On failure the probe has its cause. */
struct dialogue_outcome dialogue_hold(struct probe *probe);

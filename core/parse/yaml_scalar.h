/* The types of YAML 1.1's unquoted scalars, which libyaml leaves to its caller. */
#pragma once

#include "core/parse/node.h"

/* Turns a string node into a null, boolean or number if it is spelled like one. */
void yaml_scalar_assign_type(struct node *scalar);

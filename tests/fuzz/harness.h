/* Each fuzzer defines fuzz(), which runs in an arena and aborts if a property fails. */
#pragma once

#include <stdlib.h>

#include "core/base/text.h"

void fuzz(struct text input);

#define REQUIRE(condition) ((condition) ? (void)0 : abort())

/* Takes the bytes through the whole pipeline as a source of that name, to every generated file. */
void fuzz_source(const char *name, struct text input);

#include "tests/fuzz/harness.h"

void fuzz(struct text input)
{
    fuzz_source("/source.yaml", input);
}

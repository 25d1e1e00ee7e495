/* Built with the program's own free() and realloc(). */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/unit/support.h"

enum { BLOCK_BYTES = 256 };

/* Through /proc, since freed memory is not ours to read. */
static bool secret_lingers_at(uintptr_t address)
{
    char bytes[BLOCK_BYTES];
    const int fd = open("/proc/self/mem", O_RDONLY);
    assert_int_equal(pread(fd, bytes, sizeof bytes, (off_t)address), sizeof bytes);
    close(fd);
    return memmem(bytes, sizeof bytes, "ssssssss", 8) != NULL;
}

static void freed_and_moved_blocks_are_wiped(void)
{
    char *block = memset(malloc(BLOCK_BYTES), 's', BLOCK_BYTES);
    const uintptr_t first = (uintptr_t)block;
    assert_true(secret_lingers_at(first));

    char *moved = realloc(block, (size_t)4 * BLOCK_BYTES);
    const uintptr_t second = (uintptr_t)moved;
    assert_false(secret_lingers_at(first));
    assert_true(secret_lingers_at(second));

    free(moved);
    assert_false(secret_lingers_at(second));
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(freed_and_moved_blocks_are_wiped)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Input or output past any of these limits is refused. docs/formats.md lists them for users. */
#pragma once

enum {
    MEBIBYTE = 1024 * 1024,
    LIMIT_INPUT_BYTES = 16 * MEBIBYTE,
    LIMIT_CLIENT_FILE_BYTES = 256 * MEBIBYTE,
    LIMIT_OUTPUT_BYTES = 64 * MEBIBYTE,
    LIMIT_ARENA_BYTES = 448 * MEBIBYTE,
    LIMIT_SETTING_BYTES = MEBIBYTE,
    LIMIT_DEPTH = 128,
    LIMIT_VALUES = 1000000,
    LIMIT_IMPORTED_SERVERS = 6000,
    LIMIT_SESSIONS = 100000,
};

#include "core/state/saves.h"

#include "core/base/digest.h"
#include "core/system/status.h"

enum { PATIENCE_MS = 500, PAUSE_MS = 2 };

void saves_remember(struct saves *saves, const char *path, bool has_content)
{
    const uint32_t hash = quick_hash(text_of(path));
    if (saves && (has_content || saves_had_content(saves, path)))
        saves->had_content[hash % REMEMBERED_FILES] = has_content ? hash : 0;
}

bool saves_had_content(struct saves *saves, const char *path)
{
    const uint32_t hash = quick_hash(text_of(path));
    return saves && saves->had_content[hash % REMEMBERED_FILES] == hash;
}

bool saves_may_be_under_way(const struct stat *status)
{
    const struct timespec now = status_clock();
    const int64_t age_ms = (int64_t)(now.tv_sec - status->st_ctim.tv_sec) * 1000 +
                           (now.tv_nsec - status->st_ctim.tv_nsec) / 1000000;
    return age_ms > -PATIENCE_MS && age_ms < PATIENCE_MS;
}

bool saves_wait(unsigned *tries)
{
    if (++*tries > PATIENCE_MS / PAUSE_MS)
        return false;
    status_pause(PAUSE_MS);
    return true;
}

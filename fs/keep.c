#include "fs/keep.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "core/secrets/call.h"
#include "fs/threads.h"

/* A held value is looked at again this often, to see if its runs have ended. */
enum { MOST_HOLDERS = 32, HELD_SECONDS = 60 };

struct kept {
    LIST_ENTRY(kept) link;
    char key[CACHE_KEY_DIGITS + 1];
    struct cached_secret outcome;
    double expires;
    struct process_id holders[MOST_HOLDERS];
    char bytes[];
};

static void hold(struct kept *kept, struct process_id holder)
{
    struct process_id *free_place = NULL;
    for (struct process_id *place = kept->holders;
         holder.pid && place < kept->holders + MOST_HOLDERS; place++) {
        if (place->pid == holder.pid && place->started == holder.started)
            return;
        if (!free_place && (!place->pid || !process_is_running(*place)))
            free_place = place;
    }
    if (free_place)
        *free_place = holder;
}

static bool is_held(const struct kept *kept)
{
    for (size_t i = 0; kept->outcome.lasts_for_run && i < MOST_HOLDERS; i++)
        if (kept->holders[i].pid && process_is_running(kept->holders[i]))
            return true;
    return false;
}

/* Drops the expired, and those whose key starts so, if that is given. Needs the lock. */
static bool prune(struct keep *keep, const char *key_start)
{
    const double now = clock_seconds();
    double first = 0;
    bool has_changed = false;
    for (struct kept *kept = LIST_FIRST(&keep->all), *next; kept; kept = next) {
        next = LIST_NEXT(kept, link);
        if (kept->expires <= now && is_held(kept))
            kept->expires = now + HELD_SECONDS;
        if (kept->expires > now &&
            !(key_start && text_starts_with(text_of(kept->key), key_start))) {
            first = first == 0 || kept->expires < first ? kept->expires : first;
            continue;
        }
        LIST_REMOVE(kept, link);
        free(kept);
        has_changed = true;
    }
    keep->first_expiry = first;
    keep->generation += has_changed;
    return has_changed;
}

void keep_forget(struct keep *keep, const char *key_start)
{
    pthread_mutex_lock(&keep->lock);
    const bool has_changed = prune(keep, key_start);
    pthread_mutex_unlock(&keep->lock);
    if (has_changed)
        keep->on_change(keep->context);
}

uint64_t keep_generation(struct keep *keep)
{
    const double expiry = keep->first_expiry;
    if (expiry > 0 && expiry <= clock_seconds())
        keep_forget(keep, NULL);
    return keep->generation;
}

static void *wipe_when_due(void *context)
{
    struct keep *keep = context;
    pthread_mutex_lock(&keep->lock);
    while (!keep->must_stop) {
        thread_wait(&keep->changed, &keep->lock,
                    keep->first_expiry > 0 ? keep->first_expiry - clock_seconds() : WAIT_FOR_EVER);
        pthread_mutex_unlock(&keep->lock);
        keep_generation(keep);
        pthread_mutex_lock(&keep->lock);
    }
    pthread_mutex_unlock(&keep->lock);
    return NULL;
}

static bool get(struct secret_cache *secret_cache, const char *key, struct process_id holder,
                struct cached_secret *outcome)
{
    struct keep *keep = (struct keep *)secret_cache;
    char copy[LIMIT_SECRET_BYTES];
    bool is_found = false;
    keep_generation(keep);
    pthread_mutex_lock(&keep->lock);
    struct kept *kept;
    LIST_FOREACH(kept, &keep->all, link)
        if (strcmp(kept->key, key) == 0) {
            hold(kept, holder);
            *outcome = kept->outcome;
            memcpy(copy, kept->bytes, outcome->text.size);
            is_found = true;
        }
    pthread_mutex_unlock(&keep->lock);
    if (is_found) {
        outcome->text.data = text_string((struct text){copy, outcome->text.size});
        explicit_bzero(copy, outcome->text.size);
    }
    return is_found;
}

static void put(struct secret_cache *secret_cache, const char *key, struct process_id holder,
                const struct cached_secret *outcome)
{
    struct keep *keep = (struct keep *)secret_cache;
    const bool fits = outcome->text.size <= LIMIT_SECRET_BYTES && strlen(key) == CACHE_KEY_DIGITS;
    struct kept *kept = fits ? malloc(sizeof *kept + outcome->text.size) : NULL;
    if (!kept)
        return;
    *kept = (struct kept){
        .outcome = *outcome, .expires = clock_seconds() + outcome->seconds, .holders = {holder}};
    memcpy(kept->key, key, sizeof kept->key);
    mlock(kept->bytes, outcome->text.size);
    memcpy(kept->bytes, outcome->text.data, outcome->text.size);

    pthread_mutex_lock(&keep->lock);
    prune(keep, key);
    LIST_INSERT_HEAD(&keep->all, kept, link);
    prune(keep, NULL);
    keep->generation++;
    if (!keep->has_wiper)
        keep->has_wiper = thread_start(&keep->wiper, wipe_when_due, keep) == 0;
    pthread_cond_signal(&keep->changed);
    pthread_mutex_unlock(&keep->lock);
    keep->on_change(keep->context);
}

void keep_init(struct keep *keep, void (*on_change)(void *context), void *context)
{
    *keep = (struct keep){{get, put},      PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                          .generation = 1, .on_change = on_change,    .context = context};
}

void keep_destroy(struct keep *keep)
{
    pthread_mutex_lock(&keep->lock);
    keep->must_stop = true;
    prune(keep, "");
    pthread_cond_signal(&keep->changed);
    pthread_mutex_unlock(&keep->lock);
    if (keep->has_wiper)
        pthread_join(keep->wiper, NULL);
}

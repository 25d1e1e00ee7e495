/*
 * Patches that bring back the very bytes that a pass of edits has replaced: spacing, quotes and the
 * order of keys. They are only about layout. The originals settle what the file must mean after
 * `eject`, so a patch that no longer fits is skipped.
 */
#include <stdlib.h>

#include "core/base/digest.h"
#include "core/base/json.h"
#include "core/config/secret_guess.h"
#include "core/edit/draft.h"
#include "core/link/template.h"

/* A key in the file, from which a patch counts its offsets. */
struct anchor {
    const char *const *path;
    const json_t *patch;
    size_t start;
};

typedef VECTOR(struct anchor) anchor_list;

static int by_start(const void *left, const void *right)
{
    const struct anchor *one = left, *other = right;
    return (one->start > other->start) - (one->start < other->start);
}

/* Those of the anchors that are written in the file, in its order. An empty path is its start. */
static anchor_list located(struct saved_file *file, anchor_list anchors)
{
    struct draft *root = draft_of(edit_root(file));
    anchor_list found = {0};
    FOR_EACH(anchor, &anchors) {
        const struct draft *member = draft_at(root, anchor->path);
        const char *start = !*anchor->path ? file->plain.data
                            : member       ? member->written->span.data
                                           : NULL;
        if (start)
            *VECTOR_ADD(&found) =
                (struct anchor){anchor->path, anchor->patch, (size_t)(start - file->plain.data)};
    }
    if (found.count > 0)
        qsort(found.items, found.count, sizeof *found.items, by_start);
    return found;
}

static const char *digest_at(const struct saved_file *file, size_t start, size_t size)
{
    return format("%.16s", digest_of((struct text){file->plain.data + start, size}));
}

static bool holds_token(struct text text)
{
    while (text.size > 0 && known_token_at(text).size == 0) {
        const size_t word = text_span(text, TOKEN_CHARACTERS);
        text = text_after(text, word > 0 ? word : 1);
    }
    return text.size > 0;
}

/* Makes a patch of the splices from `*next` up to the offset `end`. NULL if one holds a token. */
static json_t *patch_from(const struct saved_file *file, const struct anchor *anchor, size_t end,
                          const struct made_splice **next, const struct secret_finder *finder)
{
    json_t *hunks = json_array();
    size_t size = 0;
    for (; *next < file->made.items + file->made.count && (*next)->start < end; (*next)++) {
        const struct text former = template_of(finder, (*next)->former);
        if (!text_is_utf8(former) || holds_token(former))
            return NULL;
        const size_t offset = (*next)->start - anchor->start;
        size = offset + (*next)->size;
        json_array_append(hunks, json_pack("[IIo]", (json_int_t)offset, (json_int_t)(*next)->size,
                                           json_from_text(former)));
    }
    return json_pack("{so sI ss so}", "from", key_path_to_json(anchor->path), "size",
                     (json_int_t)size, "digest", digest_at(file, anchor->start, size), "hunks",
                     hunks);
}

json_t *layout_patches(struct saved_file *file, const key_path_list *entries,
                       const struct secret_finder *finder)
{
    anchor_list wanted = {0};
    *VECTOR_ADD(&wanted) = (struct anchor){NAMES(NULL)};
    FOR_EACH(path, entries) {
        *VECTOR_ADD(&wanted) = (struct anchor){*path};
        *VECTOR_ADD(&wanted) = (struct anchor){key_path_beside(*path, NULL)};
    }
    const anchor_list anchors = located(file, wanted);
    json_t *patches = json_array();
    const struct made_splice *next = file->made.items;
    for (size_t i = 0; i < anchors.count && file->made.count > 0; i++) {
        const size_t end = i + 1 < anchors.count ? anchors.items[i + 1].start : SIZE_MAX;
        if (next == file->made.items + file->made.count || next->start >= end)
            continue;
        json_t *patch = patch_from(file, &anchors.items[i], end, &next, finder);
        if (!patch)
            return NULL;
        json_array_append(patches, patch);
    }
    return patches;
}

/* Adds all of the patch's hunks, or none. They must come after the splices so far. */
static void add_splices(const struct saved_file *file, const struct anchor *anchor,
                        struct template_values values, splice_list *splices)
{
    const struct text rest = text_after(file->plain, anchor->start);
    const size_t size = (size_t)json_integer_value(json_object_get(anchor->patch, "size"));
    if (size > rest.size || !text_is(json_text(json_object_get(anchor->patch, "digest")),
                                     digest_at(file, anchor->start, size)))
        return;
    splice_list longer = *splices;
    FOR_EACH_JSON(hunk, json_object_get(anchor->patch, "hunks")) {
        const size_t offset = (size_t)json_integer_value(json_array_get(hunk.value, 0));
        const size_t length = (size_t)json_integer_value(json_array_get(hunk.value, 1));
        const struct text former =
            template_filled(json_text(json_array_get(hunk.value, 2)), values);
        if (!former.data || offset > size || length > size - offset ||
            (longer.count > 0 &&
             rest.data + offset < text_end(longer.items[longer.count - 1].part)))
            return;
        *VECTOR_ADD(&longer) = (struct splice){{rest.data + offset, length}, former.data, true};
    }
    *splices = longer;
}

static size_t count_repeats(const struct node *node)
{
    size_t count = 0;
    FOR_EACH(member, &node->members)
        count += (member->replaced ? 1 : 0) + count_repeats(member->value);
    return count;
}

void layout_restore(struct saved_file *file, const json_t *patches, struct template_values values)
{
    anchor_list wanted = {0};
    FOR_EACH_JSON(patch, patches)
        *VECTOR_ADD(&wanted) =
            (struct anchor){key_path_from_json(json_object_get(patch.value, "from")), patch.value};
    const anchor_list anchors = located(file, wanted);
    splice_list splices = {0};
    FOR_EACH(anchor, &anchors)
        add_splices(file, anchor, values, &splices);
    if (splices.count == 0)
        return;
    struct saved_file patched = *file;
    saved_splice_all(&patched, &splices);
    if (edit_root(&patched) && count_repeats(patched.root) <= count_repeats(file->root))
        *file = patched;
}

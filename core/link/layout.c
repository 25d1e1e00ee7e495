#include "core/link/layout.h"

#include <stdlib.h>

#include "core/base/digest.h"
#include "core/base/json.h"
#include "core/edit/draft.h"
#include "core/edit/document_edit.h"
#include "core/config/secret_guess.h"

struct anchor {
    size_t start;
    const char *const *path;
    const json_t *patch;
};

typedef VECTOR(struct anchor) anchor_list;

/* Takes an empty path for the start of the file. False if the member is not written anywhere. */
static bool locate(const struct saved_file *file, struct draft *root, struct anchor *anchor)
{
    const struct draft *member = draft_at(root, anchor->path);
    const char *start = !*anchor->path ? file->plain.data
                        : member       ? member->written->span.data
                                       : NULL;
    anchor->start = start ? (size_t)(start - file->plain.data) : 0;
    return start != NULL;
}

static int by_start(const void *left, const void *right)
{
    const struct anchor *one = left, *other = right;
    return (one->start > other->start) - (one->start < other->start);
}

static anchor_list located(struct saved_file *file, anchor_list anchors)
{
    struct draft *root = draft_of(edit_root(file));
    anchor_list found = {0};
    FOR_EACH(anchor, &anchors)
        if (locate(file, root, anchor))
            *VECTOR_ADD(&found) = *anchor;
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

/* Takes the splices before `end`. NULL if one cannot be stored. */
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
    const string_list keys = string_list_of(anchor->path);
    return json_pack("{so sI ss so}", "from", json_from_strings(&keys), "size", (json_int_t)size,
                     "digest", digest_at(file, anchor->start, size), "hunks", hunks);
}

json_t *undo_patches(struct saved_file *file, const path_list *members,
                     const struct secret_finder *finder)
{
    anchor_list wanted = {0};
    *VECTOR_ADD(&wanted) = (struct anchor){.path = NAMES(NULL)};
    FOR_EACH(path, members)
        *VECTOR_ADD(&wanted) = (struct anchor){.path = *path};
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

static size_t size_at(const json_t *number)
{
    return (size_t)json_integer_value(number);
}

/* Adds all of the patch's hunks, or none. They must come after the splices so far. */
static void add_splices(const struct saved_file *file, const struct anchor *anchor,
                        const struct inputs *inputs, splice_list *splices)
{
    const struct text rest = text_after(file->plain, anchor->start);
    const size_t size = size_at(json_object_get(anchor->patch, "size"));
    if (size > rest.size || !text_is(json_text(json_object_get(anchor->patch, "digest")),
                                     digest_at(file, anchor->start, size)))
        return;
    const json_t *hunks = json_object_get(anchor->patch, "hunks");
    splice_list longer = *splices;
    for (size_t i = 0; i < json_array_size(hunks); i++) {
        const json_t *hunk = json_array_get(hunks, i);
        const size_t offset = size_at(json_array_get(hunk, 0));
        const size_t length = size_at(json_array_get(hunk, 1));
        const struct text former = template_filled(json_text(json_array_get(hunk, 2)), inputs);
        if (!former.data || offset > size || length > size - offset ||
            (longer.count > 0 &&
             rest.data + offset < text_end(longer.items[longer.count - 1].part)))
            return;
        *VECTOR_ADD(&longer) = (struct splice){{rest.data + offset, length}, former.data, true};
    }
    *splices = longer;
}

void undo_apply(struct saved_file *file, const json_t *patches, const struct inputs *inputs)
{
    anchor_list wanted = {0};
    for (size_t i = 0; i < json_array_size(patches); i++) {
        const json_t *patch = json_array_get(patches, i);
        string_list keys = json_strings(json_object_get(patch, "from"));
        string_list_add(&keys, NULL);
        *VECTOR_ADD(&wanted) = (struct anchor){.path = keys.items, .patch = patch};
    }
    const anchor_list anchors = located(file, wanted);
    splice_list splices = {0};
    FOR_EACH(anchor, &anchors)
        add_splices(file, anchor, inputs, &splices);
    if (splices.count == 0)
        return;
    struct saved_file patched = *file;
    saved_splice_all(&patched, &splices);
    if (edit_root(&patched))
        *file = patched;
}

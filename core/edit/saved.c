#include "core/edit/saved.h"

#include <errno.h>
#include <sys/param.h>

#include "core/state/files.h"
#include "core/system/user_file.h"

struct saved_file saved_from(const char *path, struct text bytes)
{
    struct saved_file file = {path, bytes, bytes.data ? bytes : text_of(""), text_of("")};
    decode(file.bytes, &file.plain, &file.fault);
    return file;
}

struct saved_file saved_open(const char *path)
{
    struct file found = {0};
    const int error = files_read(&(struct files){0}, path, &found);
    struct saved_file file = saved_from(path, found.content);
    if (error < 0 && error != -ENOENT)
        file.fault = file_fault(error);
    return file;
}

void saved_flush(struct saved_file *file)
{
    while (file->make_edits && !file->fault.cause) {
        void (*make_edits)(struct saved_file *) = file->make_edits;
        file->make_edits = NULL;
        make_edits(file);
    }
}

/* The start of one line in `plain`, and the rest of `bytes` from the same line on. */
struct cursor {
    const char *line;
    struct text saved;
};

/* Moves forward to an address in `plain`, and gives it in `bytes`. Decoding keeps lines and
 * columns. */
static const char *saved_address(struct cursor *cursor, const char *address)
{
    struct text *saved = &cursor->saved;
    for (const char *end; (end = memchr(cursor->line, '\n', (size_t)(address - cursor->line)));) {
        *saved = text_after(*saved, MIN((size_t)(end - cursor->line), saved->size));
        *saved = text_after(*saved, text_span_until(*saved, "\r\n"));
        if (!text_skip(saved, "\r\n"))
            *saved = text_after(*saved, saved->size > 0);
        cursor->line = end + 1;
    }
    return saved->data + MIN((size_t)(address - cursor->line), saved->size);
}

static const char *line_end_of(struct text bytes)
{
    return text_contains(bytes, "\r\n")                                ? "\r\n"
           : text_contains(bytes, "\r") && !text_contains(bytes, "\n") ? "\r"
                                                                       : "\n";
}

static void add_lines(struct buffer *bytes, const char *lines, const char *line_end)
{
    for (const char *end; (end = strchr(lines, '\n')); lines = end + 1) {
        buffer_add(bytes, text_between(lines, end));
        buffer_add_string(bytes, line_end);
    }
    buffer_add_string(bytes, lines);
}

void saved_splice_all(struct saved_file *file, const splice_list *splices)
{
    const char *line_end = line_end_of(file->bytes);
    const char *copied = file->bytes.data;
    struct cursor cursor = {file->plain.data, file->bytes};
    while (text_skip(&cursor.saved, "\xef\xbb\xbf"))
        continue;
    struct buffer bytes = {0};
    size_t most_bytes = file->bytes.size;
    FOR_EACH(splice, splices)
        most_bytes += 2 * strlen(splice->replacement);
    buffer_reserve(&bytes, most_bytes);
    size_t added = 0, removed = 0;
    file->made.count = 0;
    FOR_EACH(splice, splices) {
        const char *start = saved_address(&cursor, splice->part.data);
        buffer_add(&bytes, text_between(copied, start));
        add_lines(&bytes, splice->replacement, splice->is_verbatim ? "\n" : line_end);
        copied = saved_address(&cursor, text_end(splice->part));
        *VECTOR_ADD(&file->made) =
            (struct made_splice){(size_t)(splice->part.data - file->plain.data) + added - removed,
                                 strlen(splice->replacement), text_between(start, copied)};
        added += strlen(splice->replacement);
        removed += splice->part.size;
    }
    buffer_add(&bytes, text_between(copied, text_end(file->bytes)));
    file->bytes = buffer_text(&bytes);
    file->root = NULL;
    decode(file->bytes, &file->plain, &file->fault);
}

void saved_splice(struct saved_file *file, struct text part, const char *replacement)
{
    saved_splice_all(file, &(splice_list){&(struct splice){part, replacement}, 1});
}

struct text saved_whole_lines(const struct saved_file *file, struct text part)
{
    const char *start = part.data;
    while (start > file->plain.data && (start[-1] == ' ' || start[-1] == '\t'))
        start--;
    struct text after = text_between(text_end(part), text_end(file->plain));
    after = text_after(after, text_span(after, " \t"));
    const bool is_alone = (start == file->plain.data || start[-1] == '\n') &&
                          (after.size == 0 || text_skip(&after, "\n"));
    return is_alone ? text_between(start, after.data) : part;
}

bool saved_is_changed(struct saved_file *file)
{
    saved_flush(file);
    return !text_equals(file->bytes, file->original.data ? file->original : text_of(""));
}

static struct fault fault_of(int error)
{
    if (error == -ESTALE)
        return (struct fault){"another program changed it meanwhile",
                              "close that program, and try again"};
    if (error == -EACCES || error == -EROFS)
        return (struct fault){"it, or its folder, is read-only",
                              "make it writable, or edit it where it comes from"};
    return error < 0 ? (struct fault){strerrordesc_np(-error), "see to that, and try again"}
                     : (struct fault){0};
}

struct fault saved_check(struct saved_file *file)
{
    return !saved_is_changed(file) || file->fault.cause ? file->fault
                                                        : fault_of(user_file_check(file->path));
}

struct fault saved_write(struct saved_file *file)
{
    if (!saved_is_changed(file) || file->fault.cause)
        return file->fault;
    const int error = user_file_replace(file->path, file->original, file->bytes, S_IRUSR | S_IWUSR);
    if (error == 0)
        file->original = file->bytes;
    return fault_of(error);
}

struct fault saved_remove(const struct saved_file *file)
{
    return fault_of(user_file_remove(file->path, file->original));
}

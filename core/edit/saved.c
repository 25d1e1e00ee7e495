#include "core/edit/saved.h"

#include <errno.h>
#include <sys/param.h>

#include "core/base/limits.h"
#include "core/state/files.h"
#include "core/system/io.h"
#include "core/system/user_file.h"

/* `error` is that of reading the bytes. */
static struct saved_file from_bytes(const char *path, struct text bytes, int error,
                                    const struct outline *outline)
{
    struct saved_file file = {
        path, bytes, {bytes.data ? bytes : text_of("")}, .plain = text_of("")};
    if (outline && document_format_of(path) == DOCUMENT_JSON)
        file.unedited = condense(file.unedited.text, outline);
    file.bytes = file.unedited.text;
    decode(file.bytes, &file.plain, &file.fault);
    if (error < 0 && error != -ENOENT && error != -ENOLINK)
        file.fault = file_fault(error);
    return file;
}

struct saved_file saved_from(const char *path, struct text bytes)
{
    return from_bytes(path, bytes, 0, NULL);
}

struct saved_file saved_open(const char *path)
{
    struct file found = {0};
    const int error = files_read(&(struct files){0}, path, &found);
    return from_bytes(path, found.content, error, NULL);
}

struct saved_file saved_open_large(const char *path, const struct outline *outline)
{
    struct file found = {0};
    int error = files_read(&(struct files){0}, path, &found);
    if (error == -EFBIG)
        error = io_read_file(path, LIMIT_CLIENT_FILE_BYTES, &found.content);
    struct saved_file file = from_bytes(path, found.content, error, outline);
    if (error == -EFBIG)
        file.fault =
            (struct fault){"it is too large: past the limit of 256 MiB", "make it smaller"};
    return file;
}

int saved_create(const char *path, const char *content)
{
    struct text whole = text_of(content);
    return user_file_replace(path, (struct text){0}, &(text_list){&whole, 1}, S_IRUSR | S_IWUSR);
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

/*
 * Gives the address in `bytes` that corresponds to one in `plain`. The two differ only in their
 * line ends and byte order mark, so a line and a column find it. The cursor only moves forward.
 */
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
    while (text_skip(&cursor.saved, BYTE_ORDER_MARK))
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

struct text saved_line_before(const struct saved_file *file, const char *address)
{
    const char *line_end = memrchr(file->plain.data, '\n', (size_t)(address - file->plain.data));
    return text_between(line_end ? line_end + 1 : file->plain.data, address);
}

struct text saved_indent_before(const struct saved_file *file, const char *address)
{
    const char *start = address;
    while (start > file->plain.data && (start[-1] == ' ' || start[-1] == '\t'))
        start--;
    return start == file->plain.data || start[-1] == '\n' ? text_between(start, address)
                                                          : (struct text){0};
}

struct text saved_whole_lines(const struct saved_file *file, struct text part)
{
    const char *start = saved_indent_before(file, part.data).data;
    struct text after = text_between(text_end(part), text_end(file->plain));
    after = text_after(after, text_span(after, " \t"));
    return start && (after.size == 0 || text_skip(&after, "\n")) ? text_between(start, after.data)
                                                                 : part;
}

bool saved_is_changed(struct saved_file *file)
{
    saved_flush(file);
    return !text_equals(file->bytes, file->unedited.text);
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
    text_list parts = {0};
    if (!condensed_expand(&file->unedited, file->bytes, &parts))
        return (struct fault){"this edit would change more than it should", "make it by hand"};
    const int error = user_file_replace(file->path, file->original, &parts, S_IRUSR | S_IWUSR);
    /* A condensed file is written only once. Any other may be edited further. */
    if (error == 0)
        file->original = file->unedited.text = file->bytes;
    return fault_of(error);
}

struct fault saved_remove(const struct saved_file *file)
{
    return fault_of(user_file_remove(file->path, file->original));
}

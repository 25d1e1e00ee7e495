#include "core/edit/saved.h"

#include <errno.h>

#include "core/files/files.h"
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

/* Maps an address in `plain` to one in `bytes`, by its line and column, which decoding keeps. */
static const char *saved_address(const struct saved_file *file, const char *address)
{
    struct text saved = file->bytes;
    while (text_skip(&saved, "\xef\xbb\xbf"))
        continue;
    const char *line = file->plain.data;
    for (const char *end; (end = memchr(line, '\n', (size_t)(address - line))); line = end + 1) {
        while (saved.size > 0 && saved.data[0] != '\r' && saved.data[0] != '\n')
            saved = text_after(saved, 1);
        if (!text_skip(&saved, "\r\n") && saved.size > 0)
            saved = text_after(saved, 1);
    }
    const size_t column = (size_t)(address - line);
    return saved.data + (column < saved.size ? column : saved.size);
}

static const char *as_crlf(struct text text, size_t index)
{
    return text.data[index] == '\n' ? "\r\n" : NULL;
}

void saved_splice(struct saved_file *file, struct text part, const char *replacement)
{
    const struct text added = text_contains(file->bytes, "\r\n")
                                  ? text_escaped(text_of(replacement), as_crlf)
                                  : text_of(replacement);
    struct buffer bytes = {0};
    buffer_reserve(&bytes, file->bytes.size + added.size);
    buffer_add(&bytes, text_between(file->bytes.data, saved_address(file, part.data)));
    buffer_add(&bytes, added);
    buffer_add(&bytes, text_between(saved_address(file, text_end(part)), text_end(file->bytes)));
    file->bytes = buffer_text(&bytes);
    decode(file->bytes, &file->plain, &file->fault);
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

bool saved_is_changed(const struct saved_file *file)
{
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

struct fault saved_check(const struct saved_file *file)
{
    return file->fault.cause || !saved_is_changed(file) ? file->fault
                                                        : fault_of(user_file_check(file->path));
}

struct fault saved_write(struct saved_file *file)
{
    if (file->fault.cause || !saved_is_changed(file))
        return file->fault;
    const int error = user_file_replace(file->path, file->original, file->bytes, S_IRUSR | S_IWUSR);
    if (error == 0)
        file->original = file->bytes;
    return fault_of(error);
}

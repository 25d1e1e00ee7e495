#include "cli/check/stderr_summary.h"

/* As Node.js and Java print one, or Python. */
static bool is_stack_frame(struct text line)
{
    const size_t indent = text_span(line, " \t");
    line = text_after(line, indent);
    return indent > 0 && (text_starts_with(line, "at ") || text_starts_with(line, "File \""));
}

/* Node.js quotes the source line that threw, and that is indented or has no colon. */
static bool names_error(struct text line)
{
    for (const char *const *word = NAMES("Error:", "Error [", "error:", "Exception:", "panic:",
                                         "panicked at", "npm error", "npm ERR!");
         *word; word++)
        if (text_span(line, " \t") == 0 && text_contains(line, *word))
            return true;
    return false;
}

const char *stderr_summary(const struct redactor *redactor, struct text errors)
{
    struct buffer kept = {0};
    struct text cause = text_of("");
    while (errors.size > 0) {
        const struct text line = text_take_until(&errors, '\n');
        /* Of npm's many such lines the first says most. Of chained exceptions the last does. */
        if (names_error(line) && !(cause.size > 0 && text_starts_with(line, "npm ")))
            cause = line;
        if (!is_stack_frame(line)) {
            buffer_add(&kept, line);
            buffer_add_char(&kept, '\n');
        }
    }
    const char *tail = redacted_tail(redactor, buffer_text(&kept));
    const char *named = redacted_tail(redactor, cause);
    return strstr(tail, named) ? tail : format("%s | %s", named, tail);
}

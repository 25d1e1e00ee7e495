#include "cli/columns.h"

#include <locale.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

enum { GAP = 2, NARROWEST = 8 };

const char *in_tone(enum tone tone, const char *text)
{
    static const char *const codes[] = {
        [TONE_HEADING] = "1", [TONE_DIM] = "2", [TONE_GOOD] = "32", [TONE_BAD] = "31"};
    const bool is_plain = tone == TONE_PLAIN || colouring_for(stdout) == WITHOUT_COLOUR;
    return is_plain ? text : format("\033[%sm%s\033[0m", codes[tone], text);
}

void columns_add(struct columns *columns, enum tone tone, const char *const *cells)
{
    struct columns_row row = {tone};
    for (; *cells && row.cells.count < MOST_COLUMNS; cells++)
        string_list_add(&row.cells, printable(*cells));
    *VECTOR_ADD(&columns->rows) = row;
}

/* The longest start of the cell that takes at most `*width` columns, which become those taken. */
static struct text fitting(const char *cell, size_t *width)
{
    struct text rest = text_of(cell);
    size_t taken = 0;
    while (rest.size > 0) {
        wchar_t character = L'?';
        const size_t size = mbrtowc(&character, rest.data, rest.size, &(mbstate_t){0});
        const int columns = wcwidth(character);
        if (taken + (columns < 0 ? 1 : (size_t)columns) > *width)
            break;
        taken += columns < 0 ? 1 : (size_t)columns;
        rest = text_after(rest, size <= rest.size ? size : 1);
    }
    *width = taken;
    return text_between(cell, rest.data);
}

static size_t width_of(const char *cell)
{
    size_t width = SIZE_MAX;
    fitting(cell, &width);
    return width;
}

/* SIZE_MAX if stdout is no terminal. */
static size_t terminal_width(void)
{
    struct winsize terminal;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &terminal) < 0 || terminal.ws_col == 0
               ? SIZE_MAX
               : terminal.ws_col;
}

/* The widest column gives way first. */
static void narrow_to_terminal(size_t *widths, size_t count)
{
    const size_t room = terminal_width();
    if (count == 0)
        return;
    size_t total = GAP * (count - 1);
    for (size_t i = 0; i < count; i++)
        total += widths[i];
    for (; total > room; total--) {
        size_t *widest = widths;
        for (size_t i = 1; i < count; i++)
            widest = widths[i] >= *widest ? &widths[i] : widest;
        if (*widest <= NARROWEST)
            return;
        --*widest;
    }
}

static const char *padded(const char *cell, size_t width, bool is_last)
{
    const bool is_cut = width_of(cell) > width;
    size_t taken = width - is_cut;
    const char *kept = text_string(fitting(cell, &taken));
    const int padding = is_last ? 0 : (int)(width - taken - is_cut + GAP);
    return format("%s%s%*s", kept, is_cut ? "\u2026" : "", padding, "");
}

void columns_flush(struct columns *columns)
{
    /* Cells are UTF-8 whatever the user's locale is. */
    setlocale(LC_CTYPE, "C.UTF-8");
    size_t *widths = columns->widths;
    size_t count = 0;
    FOR_EACH(row, &columns->rows)
        for (size_t i = 0; i < row->cells.count; i++) {
            const size_t width = width_of(row->cells.items[i]);
            widths[i] = width > widths[i] ? width : widths[i];
            count = i < count ? count : i + 1;
        }
    narrow_to_terminal(widths, count);
    FOR_EACH(row, &columns->rows) {
        struct buffer line = {0};
        for (size_t i = 0; i < row->cells.count; i++)
            buffer_add_string(&line,
                              padded(row->cells.items[i], widths[i], i + 1 == row->cells.count));
        while (text_ends_with(buffer_text(&line), " "))
            line.size--;
        puts(in_tone(row->tone, text_string(buffer_text(&line))));
    }
    setlocale(LC_CTYPE, "C");
    columns->rows.count = 0;
}

void columns_print(const struct columns *columns)
{
    struct columns copy = *columns;
    columns_flush(&copy);
}

/* As many whole words as fit, and at least one. */
static struct text first_line(const char *text, size_t width)
{
    const struct text fits = fitting(text, &width);
    const char *space = text[fits.size] ? memrchr(text, ' ', fits.size + 1) : NULL;
    return space ? text_between(text, space)
                 : (struct text){text, fits.size + strcspn(text + fits.size, " ")};
}

void print_hanging(enum tone tone, const char *head, const char *text)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    head = printable(head);
    const size_t indent = width_of(head);
    const size_t width =
        terminal_width() > indent + NARROWEST ? terminal_width() - indent : SIZE_MAX;
    for (text = printable(text); *text; head = format("%*s", (int)indent, "")) {
        const struct text line = first_line(text, width);
        puts(in_tone(tone, format("%s%s", head, text_string(line))));
        text += line.size + strspn(text + line.size, " ");
    }
    setlocale(LC_CTYPE, "C");
}

int column_widened(int width, const char *name)
{
    enum { WIDEST = 24 };
    const size_t own = strlen(name);
    return own > (size_t)width && own <= WIDEST ? (int)own : width;
}

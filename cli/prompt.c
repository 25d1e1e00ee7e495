#include "cli/prompt.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <termios.h>
#include <unistd.h>

#include "cli/messages.h"
#include "core/secrets/call.h"
#include "core/system/child.h"
#include "core/system/io.h"

/* Text that follows a line's end this quickly was pasted with it. */
enum { PASTE_GAP_MILLISECONDS = 150 };

static struct termios usual;

static void restore_and_die(int signal_number)
{
    tcsetattr(STDIN_FILENO, TCSAFLUSH, &usual);
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static bool is_key(char byte, int key)
{
    return usual.c_cc[key] != _POSIX_VDISABLE && (cc_t)byte == usual.c_cc[key];
}

/* Removes the last character of the current line, or returns false if that is empty. */
static bool erase(struct buffer *typed)
{
    if (typed->size == 0 || typed->data[typed->size - 1] == '\n')
        return false;
    while (--typed->size > 0 && (typed->data[typed->size] & 0xc0) == 0x80)
        continue;
    return true;
}

/* Nothing is shown, so the key that erases a word takes the whole line too. */
static void take_byte(struct buffer *typed, char byte)
{
    if (is_key(byte, VERASE) || byte == '\b')
        erase(typed);
    else if (is_key(byte, VKILL) || is_key(byte, VWERASE))
        while (erase(typed))
            continue;
    else
        buffer_add_char(typed, (char)(byte == '\r' ? '\n' : byte));
}

/* A slow connection may pause within a paste, but a PEM block says where it ends. */
static bool has_more_lines(struct text typed)
{
    return poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, PASTE_GAP_MILLISECONDS) > 0 ||
           (text_starts_with(typed, "-----BEGIN ") && !text_contains(typed, "-----END "));
}

/* The kernel's own line editing would cut a line at 4095 bytes. */
static int read_typed(struct buffer *typed)
{
    for (char byte, previous = '\0';; previous = byte) {
        const ssize_t size = TEMP_FAILURE_RETRY(read(STDIN_FILENO, &byte, 1));
        if (size <= 0)
            return size < 0 ? -errno : -EIO;
        if (is_key(byte, VEOF))
            return 0;
        if (previous != '\r' || byte != '\n')
            take_byte(typed, byte);
        if ((byte == '\r' || byte == '\n') && !has_more_lines(buffer_text(typed)))
            return 0;
    }
}

static int read_from_terminal(const char *name, struct text *value)
{
    struct termios quiet = usual;
    quiet.c_lflag &= ~(tcflag_t)(ECHO | ICANON);
    quiet.c_iflag &= ~(tcflag_t)ICRNL;
    quiet.c_cc[VMIN] = 1;
    quiet.c_cc[VTIME] = 0;
    signal(SIGINT, restore_and_die);
    signal(SIGQUIT, restore_and_die);
    signal(SIGTERM, restore_and_die);
    tcsetattr(STDIN_FILENO, TCSANOW, &quiet);
    fprintf(stderr, "Value of %s: ", name);
    struct buffer typed = {0};
    const int error = read_typed(&typed);
    tcsetattr(STDIN_FILENO, TCSAFLUSH, &usual);
    fputc('\n', stderr);
    *value = buffer_text(&typed);
    /* The Enter after a paste may follow the paste's own last newline. */
    while (text_ends_with(*value, "\n\n"))
        value->size--;
    return error == 0 && value->size > LIMIT_SECRET_BYTES ? -EFBIG : error;
}

int read_secret_value(const char *name, struct text *value)
{
    const int error = tcgetattr(STDIN_FILENO, &usual) == 0
                          ? read_from_terminal(name, value)
                          : io_read_fd(STDIN_FILENO, LIMIT_SECRET_BYTES, value);
    if (error == 0)
        *value = text_without_newline(*value);
    return error;
}

bool can_ask(void)
{
    return isatty(STDIN_FILENO) && isatty(STDERR_FILENO) && has_terminal();
}

const char *ask_line(const char *question)
{
    char answer[PATH_MAX] = "";
    fflush(stdout);
    fputs(printable(question), stderr);
    if (!fgets(answer, sizeof answer, stdin))
        fputc('\n', stderr);
    return text_string(text_trim(text_of(answer)));
}

bool ask_yes(const char *question)
{
    return strspn(ask_line(format("%s [y/N] ", question)), "yY") > 0;
}

void require_go_ahead(void)
{
    if (!isatty(STDIN_FILENO))
        die("there is no terminal to ask in, so nothing was changed; add --yes");
    if (ask_yes("Go ahead?"))
        return;
    tell("Nothing was changed.");
    arena_abandon(STATUS_FAILED);
}

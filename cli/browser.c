#include "cli/browser.h"

#include <fcntl.h>
#include <unistd.h>

#include "core/system/child.h"

/* Quotes keep a word together, as in a shell. Nothing else is special. */
static const char *take_word(struct text *rest)
{
    struct buffer word = {0};
    char quote = '\0';
    for (; rest->size > 0 && (quote || rest->data[0] != ' '); *rest = text_after(*rest, 1)) {
        const char next = rest->data[0];
        if (next == quote)
            quote = '\0';
        else if (!quote && (next == '"' || next == '\''))
            quote = next;
        else
            buffer_add_char(&word, next);
    }
    *rest = text_trim(*rest);
    return buffer_text(&word).data;
}

static const char *with_address(const char *word, const char *address)
{
    const char *mark = strstr(word, "%s");
    return mark ? format("%.*s%s%s", (int)(mark - word), word, address, mark + strlen("%s")) : word;
}

/* On WSL it is often one path with spaces in it, under "Program Files". */
static string_list argv_of(struct text command, const char *address)
{
    string_list argv = {0};
    if (text_starts_with(command, "/") && access(text_string(command), X_OK) == 0)
        string_list_add(&argv, text_string(command));
    else
        for (struct text rest = command; rest.size > 0;)
            string_list_add(&argv, with_address(take_word(&rest), address));
    if (!text_contains(command, "%s"))
        string_list_add(&argv, address);
    return argv;
}

/* It gets no stream of ours: stdin is for the pasted address, and a caller may wait for stdout. */
static bool start_detached(string_list argv)
{
    if (argv.count == 0)
        return false;
    const char *program = argv.items[0];
    string_list_add(&argv, NULL);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
    posix_spawnattr_t attributes;
    child_attributes_init(&attributes, POSIX_SPAWN_SETSID);
    const int error = posix_spawnp(&(pid_t){0}, program, &actions, &attributes,
                                   (char *const *)argv.items, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error == 0;
}

bool browser_open(const struct environment *environment, const char *address)
{
    const char *stated = environment_setting(environment, "BROWSER");
    for (struct text rest = text_of(stated ? stated : "xdg-open"); rest.size > 0;) {
        const struct text command = text_trim(text_take_until(&rest, ':'));
        if (command.size > 0 && start_detached(argv_of(command, address)))
            return true;
    }
    return false;
}

#include "core/oauth/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/base/url.h"
#include "core/system/child.h"
#include "core/system/io.h"

/* A browser opens spare connections and leaves them idle, so several are read at once. */
enum { FAMILIES = 2, MOST_CONNECTIONS = 16, LIMIT_LINE_BYTES = 65536, WAIT_MINUTES = 10 };

/* The order of a listener's inputs. */
enum { PASTE, FIRST_SOCKET, FIRST_CONNECTION = FIRST_SOCKET + FAMILIES };
enum { INPUTS = FIRST_CONNECTION + MOST_CONNECTIONS };

struct input {
    int *fd;
    struct buffer line;
};

struct listener {
    const char *uri;
    double deadline;
    size_t accepted;
    struct input inputs[INPUTS];
};

union socket_address {
    struct sockaddr any;
    struct sockaddr_in ipv4;
    struct sockaddr_in6 ipv6;
};

/* A port of 0 is replaced by the one that the kernel chose. */
static int listen_on(const char *host, unsigned *port, int *fd)
{
    const struct addrinfo hints = {AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    struct addrinfo *found;
    if (getaddrinfo(host, format("%u", *port), &hints, &found) != 0)
        return -EADDRNOTAVAIL;
    union socket_address bound = {0};
    *fd = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    const bool listens =
        *fd >= 0 && setsockopt(*fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(*fd, found->ai_addr, found->ai_addrlen) == 0 && listen(*fd, MOST_CONNECTIONS) == 0 &&
        getsockname(*fd, &bound.any, &(socklen_t){sizeof bound}) == 0;
    const int error = listens ? 0 : -errno;
    freeaddrinfo(found);
    if (listens)
        *port = ntohs(bound.any.sa_family == AF_INET ? bound.ipv4.sin_port : bound.ipv6.sin6_port);
    else
        arena_close(fd);
    return error;
}

/* A browser may take localhost for either family, but a machine need not have IPv6. */
static int listen_for(struct text host, unsigned *port, const struct input *sockets)
{
    if (text_skip(&host, "["))
        return listen_on(text_string(text_take_until(&host, ']')), port, sockets[0].fd);
    if (text_span(host, ASCII_DIGITS) > 0)
        return listen_on(text_string(host), port, sockets[0].fd);
    const int error = listen_on("127.0.0.1", port, sockets[0].fd);
    if (error < 0 || listen_on("::1", port, sockets[1].fd) != -EADDRINUSE)
        return error;
    arena_close(sockets[0].fd);
    return -EADDRINUSE;
}

static struct listener *listener_new(const char *uri)
{
    struct listener *listener = arena_alloc(sizeof *listener);
    listener->uri = uri;
    listener->deadline = clock_seconds() + WAIT_MINUTES * 60;
    for (size_t i = 0; i < INPUTS; i++)
        listener->inputs[i].fd = arena_fd();
    /* A job in the background would be stopped for reading its terminal. */
    if (!isatty(STDIN_FILENO) || has_terminal())
        *listener->inputs[PASTE].fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    return listener;
}

const char *listener_open(const char *redirect_uri, struct listener **opened)
{
    struct url url;
    if (!url_parse(text_of(redirect_uri), &url))
        return "oauth.redirect_uri is not a valid URL";
    struct listener *listener = *opened = listener_new(redirect_uri);
    if (!text_is_any_case(url.scheme, "http") || !url_is_loopback(&url))
        return NULL;
    unsigned port = url.port.size > 0 ? url_port(&url) : 0;
    const int error = listen_for(url.host, &port, &listener->inputs[FIRST_SOCKET]);
    if (error < 0)
        return format("cannot listen at %s: %s; end the program that has that port, or change "
                      "oauth.redirect_uri",
                      text_string(url.authority), strerrordesc_np(-error));
    listener->uri = format("http://%s:%u%s", text_string(url.host), port, url.path.data);
    return NULL;
}

const char *listener_uri(const struct listener *listener)
{
    return listener->uri;
}

bool listener_is_bound(const struct listener *listener)
{
    return *listener->inputs[FIRST_SOCKET].fd >= 0;
}

/* When all places are taken, the oldest connection gives way. */
static void accept_connection(struct listener *listener, int socket)
{
    const int fd = accept4(socket, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (fd < 0)
        return;
    struct input *input =
        &listener->inputs[FIRST_CONNECTION + listener->accepted++ % MOST_CONNECTIONS];
    arena_close(input->fd);
    *input->fd = fd;
    input->line.size = 0;
}

/* One byte at a time, so that what follows the line stays to be polled. True at the line's end. */
static bool read_toward_line(struct input *input)
{
    char byte;
    const ssize_t size = read(*input->fd, &byte, 1);
    if (size < 0 && (errno == EAGAIN || errno == EINTR))
        return false;
    if (size <= 0 || input->line.size >= LIMIT_LINE_BYTES)
        arena_close(input->fd);
    else if (byte != '\n')
        buffer_add_char(&input->line, byte);
    return *input->fd < 0 || byte == '\n';
}

/* Closing a socket with unread input resets it, and the browser would show that for the page. */
static void respond(int *fd, const char *status, const char *page)
{
    const char *response = format("HTTP/1.1 %s\r\nContent-Type: text/plain; charset=utf-8\r\n"
                                  "X-Content-Type-Options: nosniff\r\nCache-Control: no-store\r\n"
                                  "Content-Length: %zu\r\nConnection: close\r\n\r\n%s",
                                  status, strlen(page), page);
    recv(*fd, arena_alloc(LIMIT_LINE_BYTES), LIMIT_LINE_BYTES, 0);
    send(*fd, response, strlen(response), MSG_NOSIGNAL);
    arena_close(fd);
}

static struct callback serve(const struct listener *listener, const struct input *connection,
                             const struct callback_expectation *expected)
{
    struct text target;
    struct callback answer = {0};
    if (callback_target(buffer_text(&connection->line), url_split(text_of(listener->uri)).path,
                        &target))
        answer = callback_parse(target, expected);
    if (answer.code)
        respond(connection->fd, "200 OK", "mcpconf has your answer. You can close this tab.\n");
    else if (answer.failure)
        respond(connection->fd, "400 Bad Request", "The login failed. The terminal says why.\n");
    else
        respond(connection->fd, "404 Not Found", "This is not the login that mcpconf waits for.\n");
    return answer;
}

/* True if the wait is over. */
static bool attend(struct listener *listener, size_t index,
                   const struct callback_expectation *expected, struct callback *answer)
{
    struct input *input = &listener->inputs[index];
    if (index >= FIRST_SOCKET && index < FIRST_CONNECTION) {
        accept_connection(listener, *input->fd);
        return false;
    }
    if (!read_toward_line(input))
        return false;
    if (index != PASTE) {
        const struct arena_mark before = arena_mark();
        *answer = serve(listener, input, expected);
        if (!answer->code && !answer->failure)
            arena_rewind(before);
        return answer->code || answer->failure;
    }
    const struct text pasted = text_trim(buffer_text(&input->line));
    *answer = callback_parse(pasted, expected);
    input->line.size = 0;
    return pasted.size > 0;
}

struct callback listener_wait(struct listener *listener,
                              const struct callback_expectation *expected)
{
    struct callback answer = {0};
    while (listener_is_bound(listener) || *listener->inputs[PASTE].fd >= 0) {
        struct pollfd polled[INPUTS];
        for (size_t i = 0; i < INPUTS; i++)
            polled[i] = (struct pollfd){*listener->inputs[i].fd, POLLIN};
        const int milliseconds = (int)((listener->deadline - clock_seconds()) * 1000);
        if (milliseconds <= 0 || poll(polled, INPUTS, milliseconds) == 0)
            return (struct callback){.failure =
                                         format("no answer came in %d minutes", WAIT_MINUTES)};
        for (size_t i = 0; i < INPUTS; i++)
            if (polled[i].revents && attend(listener, i, expected, &answer))
                return answer;
    }
    return (struct callback){.failure = "the input ended before an address was pasted"};
}

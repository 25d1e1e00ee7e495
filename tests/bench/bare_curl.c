/*
 * Usage: bare_curl URL
 * The floor for a bridge: it posts each line of stdin in turn, and prints the data of the reply.
 */
#include <curl/curl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void relay(CURL *handle, const char *line)
{
    static const char field[] = "data: ";
    char *reply = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&reply, &size);
    curl_easy_setopt(handle, CURLOPT_POSTFIELDS, line);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, stream);
    if (!stream || curl_easy_perform(handle) != CURLE_OK || fclose(stream) != 0)
        exit(1);
    const char *data = strstr(reply, field);
    if (data)
        fwrite(data + strlen(field), 1, strcspn(data, "\n") + 1 - strlen(field), stdout);
    fflush(stdout);
    free(reply);
}

int main(int count, char **words)
{
    CURL *handle = curl_easy_init();
    if (count != 2 || !handle)
        return 2;
    struct curl_slist *headers = curl_slist_append(NULL, "Content-Type: application/json");
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(handle, CURLOPT_URL, words[1]);
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, stdin) > 0;)
        relay(handle, line);
    free(line);
    return 0;
}

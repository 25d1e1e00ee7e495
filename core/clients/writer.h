/* Making a client's whole file from the resolved servers. */
#pragma once

#include "core/clients/translation.h"

/* What the client cannot express is added to the options' notes. */
json_t *client_translate(const struct client *client, const struct print_options *printing);

/* Fails with -EFBIG past the size limit of a generated file. */
int client_print(const struct client *client, json_t *file, struct text *printed);

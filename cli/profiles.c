/* For the shells' completions. */
#include "cli/commands.h"
#include "core/base/path.h"
#include "core/input/profile.h"
#include "core/system/io.h"

enum exit_status command_profiles(const struct invocation *invocation)
{
    const struct request request = {.surroundings = invocation->surroundings};
    const struct profile profile =
        profile_choose(&request, &(struct files){0}, &(struct findings){0});
    string_list names = {0};
    io_list_folder(path_join(profile.home, "profiles"), &names);
    puts("default");
    FOR_EACH(name, &names)
        if (profile_name_is_valid(text_of(*name)) && strcmp(*name, "default") != 0)
            puts(*name);
    return STATUS_OK;
}

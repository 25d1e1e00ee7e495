#include "cli/commands/command_table.h"
#include "cli/doctor/clients.h"
#include "cli/doctor/config.h"
#include "cli/doctor/machine.h"

static enum exit_status command_doctor(const struct invocation *invocation)
{
    struct checkup checkup = {invocation, {state_folder(invocation)}};
    const int state_error = state_open(checkup.state.folder, &checkup.state);
    const struct request request = {.state = &checkup.state, .process = invocation->process};
    checkup.result = resolve_request(&request, &(struct files){0});
    examine_machine(&checkup, state_error);
    examine_clients(&checkup);
    examine_config(&checkup);
    return checkup.problems > 0 ? STATUS_FAILED : STATUS_OK;
}

const struct command doctor_command = {
    .name = "doctor",
    .synopsis = "",
    .summary = "check this machine, and say how to mend it",
    .run = command_doctor,
    .skips_revival = true,
};

#include "cli/doctor/checkup.h"

void checkup_problem(struct checkup *checkup, const char *cause, const char *cure)
{
    checkup->problems++;
    say("problem  %s", cause);
    say("         fix: %s", cure);
}

void checkup_warning(const char *cause, const char *cure)
{
    fflush(stdout);
    tell("warning  %s", cause);
    tell("         fix: %s", cure);
}

void checkup_report(struct checkup *checkup, struct fault fault, const char *if_well)
{
    if (fault.cause)
        checkup_problem(checkup, fault.cause, fault.cure);
    else if (if_well)
        say("ok       %s", if_well);
}

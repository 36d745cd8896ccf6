#include "base/interrupt.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_bool requested;

static void on_signal(int number) {
    (void)number;
    if (atomic_exchange(&requested, true)) {
        _exit(ERROR_INTERRUPTED);
    }
}

void interrupt_install(void) {
    struct sigaction action = {.sa_handler = on_signal};
    (void)sigaction(SIGINT, &action, NULL);
    (void)sigaction(SIGTERM, &action, NULL);
    // nohup ignores SIGHUP for us, and that must hold.
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) {
        (void)sigaction(SIGHUP, &action, NULL);
    }
    action.sa_handler = SIG_IGN;
    (void)sigaction(SIGPIPE, &action, NULL);
    (void)sigaction(SIGXFSZ, &action, NULL);
}

bool interrupt_check(Error *error) {
    return !atomic_load(&requested) || error_set(error, ERROR_INTERRUPTED, "interrupted");
}

#include "base/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/console.h"
#include "base/interrupt.h"

int lock_wait(const char *path, const char *doing, Error *error) {
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0) {
        error_errno(error, ERROR_FAILED, "cannot write %s", path);
        return -1;
    }
    for (bool has_said = false; flock(fd, LOCK_EX | LOCK_NB) != 0; has_said = true) {
        bool is_taken = errno == EWOULDBLOCK || errno == EINTR ||
                        error_errno(error, ERROR_FAILED, "cannot lock %s", path);
        if (!is_taken || !interrupt_check(error)) {
            close(fd);
            return -1;
        }
        if (!has_said) {
            console_note("Waiting for another assay that is %s", doing);
        }
        clock_sleep(0.05);
    }
    return fd;
}

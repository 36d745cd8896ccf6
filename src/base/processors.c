#include "base/processors.h"

#include <sched.h>
#include <unistd.h>

#include "base/file.h"

int processors_usable(void) {
    cpu_set_t allowed;
    int64_t count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                        ? CPU_COUNT(&allowed)
                        : sysconf(_SC_NPROCESSORS_ONLN);
    // "QUOTA PERIOD" in microseconds, or "max PERIOD".
    Buffer text = {.limit = 256};
    Error unused;
    Str rest = file_read("/sys/fs/cgroup/cpu.max", &text, &unused) ? buffer_str(&text) : STR("");
    Str first;
    int64_t quota = 0;
    int64_t period = 0;
    if (str_split(&rest, ' ', &first) && str_to_int(first, &quota) &&
        str_to_int(str_trim(rest), &period) && period > 0 && quota / period < count) {
        count = quota / period;
    }
    buffer_free(&text);
    return count > 1 ? (int)count : 1;
}

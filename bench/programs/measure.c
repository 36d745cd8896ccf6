// Runs a command and writes "CPU_SECONDS WALL_SECONDS PEAK_KIB" to a file. A child's peak memory
// starts from its parent's, so the parent has to be as small as this.
// usage: measure RESULT_FILE PROGRAM [ARGUMENT...]
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"

static double seconds(struct timeval time) {
    return (double)time.tv_sec + ((double)time.tv_usec / 1e6);
}

int main(int argc, char **argv) {
    double started = clock_now();
    pid_t child = argc < 3 ? -1 : fork();
    if (child == 0) {
        execvp(argv[2], argv + 2);
        perror(argv[2]);
        _exit(127);
    }
    int status = 0;
    struct rusage usage;
    if (child < 0 || wait4(child, &status, 0, &usage) != child) {
        return 126;
    }
    double wall = clock_now() - started;
    FILE *result = fopen(argv[1], "w");
    if (!result) {
        return 126;
    }
    int written = fprintf(result, "%f %f %ld\n", seconds(usage.ru_utime) + seconds(usage.ru_stime),
                          wall, usage.ru_maxrss);
    return fclose(result) == 0 && written > 0 && WIFEXITED(status) ? WEXITSTATUS(status) : 126;
}

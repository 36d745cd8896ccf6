#include "model/local_convert.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/console.h"
#include "base/lock.h"
#include "base/paths.h"
#include "base/process.h"
#include "model/log_tail.h"
#include "model/python_env.h"

static bool put_in_place(const char *draft, const char *destination, Error *error) {
    int fd = open(draft, O_RDONLY | O_CLOEXEC);
    bool ok = (fd >= 0 && fsync(fd) == 0 && rename(draft, destination) == 0) ||
              error_errno(error, ERROR_FAILED, "cannot write %s", destination);
    if (fd >= 0) {
        close(fd);
    }
    return ok;
}

static bool convert(const char *folder, const char *name, const char *type, const char *destination,
                    Error *error) {
    Path python, script, work, draft;
    if (!python_env_find("to convert the weights", &python, error) ||
        !paths_shipped(&script, "scripts/convert_weights.py", error) ||
        !path_format(&work, error, "%s.work", destination) ||
        !path_format(&draft, error, "%s/draft.gguf", work.text) ||
        !folder_remove(work.text, error) || !folder_make(work.text, error)) {
        return false;
    }
    console_note("Converting %s to GGUF (%s). This happens once", name, type);
    const char *argv[] = {python.text, "-I", script.text, folder, work.text, draft.text, type, name, NULL};
    ProcessOptions options = {.argv = argv, .environment = PYTHON_ENV_OFFLINE};
    Buffer log = {0};
    int status = 0;
    bool ok = process_run(&options, 0, &log, &status, error) &&
              (status == 0 ||
               error_set(error, ERROR_FAILED,
                         "the converter failed with status %d (%s). A GGUF file of the model needs "
                         "no conversion: local/FILE.gguf",
                         status, log_tail(buffer_str(&log), 1).text)) &&
              put_in_place(draft.text, destination, error);
    buffer_free(&log);
    Error unused;
    (void)folder_remove(work.text, &unused);
    return ok;
}

bool local_convert(const char *folder, const char *name, const char *type, const char *destination,
                   Error *error) {
    Path lock_file;
    int lock = path_format(&lock_file, error, "%s.lock", destination)
                   ? lock_wait(lock_file.text, "converting the same model", error)
                   : -1;
    if (lock < 0) {
        return false;
    }
    bool ok = file_exists(destination) || convert(folder, name, type, destination, error);
    if (ok) {
        // Whoever still waits for this lock will find the file, and write nothing.
        (void)unlink(lock_file.text);
    }
    close(lock);
    return ok;
}

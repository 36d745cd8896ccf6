#include "model/python_env.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/console.h"
#include "base/hash.h"
#include "base/lock.h"
#include "base/output.h"
#include "base/paths.h"
#include "base/process.h"
#include "model/log_tail.h"

const char *const PYTHON_ENV_OFFLINE[] = {"HF_HUB_OFFLINE=1", "HF_HUB_DISABLE_TELEMETRY=1",
                                          "TRANSFORMERS_OFFLINE=1", NULL};

static bool has_installer(void) {
    Path unused;
    return paths_program(&unused, "micromamba") || paths_program(&unused, "mamba") ||
           paths_program(&unused, "conda");
}

static bool install(const char *purpose, const Path *pins, const Path *prefix, Error *error) {
    Path script;
    if (!has_installer()) {
        return error_set(error, ERROR_FAILED,
                         "PyTorch and Transformers are needed %s, and installing them needs "
                         "micromamba, mamba or conda on PATH. Install one of those, or set "
                         "ASSAY_PYTHON to a Python that has the packages in %s",
                         purpose, pins->text);
    }
    // What a killed installer left cannot be trusted.
    if (!paths_shipped(&script, "scripts/make-env.sh", error) ||
        !folder_remove(prefix->text, error)) {
        return false;
    }
    console_note(
        "Installing PyTorch, Transformers, PEFT and llama.cpp's converter %s. This happens "
        "once: 270 MB from conda-forge, 1.7 GB in %s",
        purpose, prefix->text);
    const char *argv[] = {script.text, pins->text, prefix->text, NULL};
    Buffer log = {0};
    int status = 0;
    bool ok = process_run(&(ProcessOptions){.argv = argv}, 0, &log, &status, error) &&
              (status == 0 || error_set(error, ERROR_FAILED, "cannot install %s: %s", pins->text,
                                        log_tail(buffer_str(&log), 5).text));
    buffer_free(&log);
    return ok;
}

// Names the packages in a lock file, whatever its comments say.
static bool hash_pins(const Path *pins, Digest *digest, Error *error) {
    Buffer text = {0};
    Hasher *hasher = file_read(pins->text, &text, error) ? hasher_new(HASH_SHA256, error) : NULL;
    Str rest = buffer_str(&text);
    for (Str line; hasher && str_split(&rest, '\n', &line);) {
        if (line.len && line.ptr[0] != '#') {
            hasher_add_field(hasher, line);
        }
    }
    bool ok = hasher && hasher_finish(hasher, digest, error);
    hasher_free(hasher);
    buffer_free(&text);
    return ok;
}

bool python_env_find(const char *purpose, Path *python, Error *error) {
    const char *own = getenv("ASSAY_PYTHON");
    if (own && *own) {
        return path_format(python, error, "%s", own) &&
               (access(own, X_OK) == 0 || error_errno(error, ERROR_INPUT, "ASSAY_PYTHON: %s", own));
    }
    Path pins, root, prefix, finished, lock_file;
    Digest digest;
    // Each set of pins has its own folder, so two versions of assay can share a cache.
    if (!paths_shipped(&pins, "env/python.lock", error) || !hash_pins(&pins, &digest, error) ||
        !paths_cache(&root, "env", error) ||
        !path_format(&prefix, error, "%s/python-%.12s", root.text, digest.hex) ||
        !path_format(python, error, "%s/bin/python", prefix.text) ||
        !path_format(&finished, error, "%s/.finished", prefix.text) ||
        !path_format(&lock_file, error, "%s.installing", prefix.text)) {
        return false;
    }
    if (file_exists(finished.text)) {
        return true;
    }
    int lock = lock_wait(lock_file.text, "installing PyTorch", error);
    if (lock < 0) {
        return false;
    }
    bool ok = file_exists(finished.text) || (install(purpose, &pins, &prefix, error) &&
                                             output_write(finished.text, &(Buffer){0}, error));
    close(lock);
    return ok;
}

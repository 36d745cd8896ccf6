// assay-fcd: the Fréchet ChemNet Distance of the molecules on standard input (see chem/wire.h).
//
// Threads run whole batches, whose results are then added in order, so the figure does not depend
// on the number of threads.
#include <cblas.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/arena.h"
#include "chem/helper/frechet.h"
#include "chem/wire.h"

enum { BATCH_SIZE = 128, MAX_THREADS = 32, SETS = 2 };

typedef struct {
    const ChemNet *net;
    size_t count;
    size_t padding;
    Str smiles[BATCH_SIZE];
    unsigned sets[BATCH_SIZE]; // a bit for each set that the molecule is in
    Arena texts;
    float activations[BATCH_SIZE * CHEMNET_WIDTH];
    bool ok;
} Batch;

typedef struct {
    ChemNet *net;
    size_t threads;
    size_t paddings[SETS];
    Moments moments[SETS];
    // One is filled for each set's padding, and one for a string too long for that.
    Batch open[SETS + 1];
    Batch full[MAX_THREADS];
    size_t full_count;
} Work;

static void *run_batch(void *context) {
    Batch *batch = context;
    batch->ok =
        chemnet_run(batch->net, batch->smiles, batch->count, batch->padding, batch->activations);
    return NULL;
}

static bool run_full_batches(Work *work, Error *error) {
    pthread_t threads[MAX_THREADS];
    size_t started = 0;
    while (started + 1 < work->full_count &&
           pthread_create(&threads[started], NULL, run_batch, &work->full[started]) == 0) {
        started++;
    }
    for (size_t i = started; i < work->full_count; i++) {
        run_batch(&work->full[i]);
    }
    bool ok = true;
    for (size_t i = 0; i < work->full_count; i++) {
        Batch *batch = &work->full[i];
        ok = (i >= started || pthread_join(threads[i], NULL) == 0) && batch->ok && ok;
        for (size_t row = 0; ok && row < batch->count * SETS; row++) {
            if (batch->sets[row / SETS] & 1U << row % SETS) {
                moments_add(&work->moments[row % SETS],
                            batch->activations + row / SETS * CHEMNET_WIDTH);
            }
        }
        arena_free(&batch->texts);
    }
    work->full_count = 0;
    return ok || error_memory(error);
}

static bool close_batch(Work *work, Batch *batch, Error *error) {
    if (batch->count == 0) {
        return true;
    }
    work->full[work->full_count++] = *batch;
    batch->count = 0;
    batch->texts = (Arena){0};
    return work->full_count < work->threads || run_full_batches(work, error);
}

static bool add_molecule(Work *work, unsigned sets, Str smiles, Error *error) {
    size_t set = sets == 2 && work->paddings[0] != work->paddings[1];
    bool fits = smiles.len < work->paddings[set];
    Batch *batch = &work->open[fits ? set : SETS];
    batch->net = work->net;
    batch->padding = fits ? work->paddings[set] : smiles.len + 1;
    batch->sets[batch->count] = sets;
    batch->smiles[batch->count++] = arena_copy(&batch->texts, smiles);
    return arena_check(&batch->texts, error) &&
           ((fits && batch->count < BATCH_SIZE) || close_batch(work, batch, error));
}

static bool add_line(Work *work, Str line, Error *error) {
    Str smiles = str_slice(line, 1, line.len - 1);
    if (line.ptr[0] != WIRE_BOTH) {
        return add_molecule(work, line.ptr[0] == WIRE_REFERENCE ? 1 : 2, smiles, error);
    }
    if (work->paddings[0] == work->paddings[1]) {
        return add_molecule(work, 1 | 2, smiles, error);
    }
    return add_molecule(work, 1, smiles, error) && add_molecule(work, 2, smiles, error);
}

static bool read_molecules(Work *work, Error *error) {
    char *line = NULL;
    size_t capacity = 0;
    bool ok = true;
    for (ssize_t length; ok && (length = getline(&line, &capacity, stdin)) > 0;) {
        ok = add_line(work, (Str){line, (size_t)length}, error);
    }
    free(line);
    return ok && (feof(stdin) || error_errno(error, ERROR_FAILED, "cannot read the molecules")) &&
           close_batch(work, &work->open[0], error) && close_batch(work, &work->open[1], error) &&
           run_full_batches(work, error) &&
           ((work->moments[0].count > 1 && work->moments[1].count > 1) ||
            error_set(error, ERROR_FAILED, "each set needs two molecules"));
}

static bool read_count(const char *text, size_t *count) {
    int64_t number = 0;
    bool ok = str_to_int(str_from(text), &number) && number > 0;
    *count = (size_t)number;
    return ok;
}

int main(int argc, char **argv) {
    static Work work;
    if (argc != 5 || !read_count(argv[2], &work.threads) ||
        !read_count(argv[3], &work.paddings[0]) || !read_count(argv[4], &work.paddings[1])) {
        (void)fputs("usage: assay-fcd WEIGHTS THREADS PADDING PADDING\n", stderr);
        return ERROR_INPUT;
    }
    work.threads = work.threads < MAX_THREADS ? work.threads : MAX_THREADS;
    openblas_set_num_threads(1);
    Error error;
    double distance = 0;
    work.net = chemnet_load(argv[1], &error);
    bool ok = work.net && read_molecules(&work, &error) &&
              frechet_distance(&work.moments[0], &work.moments[1], &distance, &error);
    chemnet_free(work.net);
    if (!ok) {
        (void)fprintf(stderr, "%s\n", error.message);
        return ERROR_FAILED;
    }
    return printf("%.17g\n", distance) > 0 && fflush(stdout) == 0 ? 0 : ERROR_FAILED;
}

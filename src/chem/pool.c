// Jobs for base/workers.h, each of which borrows an idle helper process.
#include <pthread.h>
#include <stdlib.h>

#include "base/interrupt.h"
#include "base/workers.h"
#include "chem/pair.h"

typedef struct Helper {
    RdkitProcess rdkit;
    struct Helper *next;
} Helper;

struct MoleculePool {
    double seconds;
    Workers *workers;
    pthread_mutex_t lock; // guards `idle`
    Helper *idle;
};

struct MoleculeJob {
    Work work;
    MoleculePool *pool;
    Arena arena;
    MoleculePair pair;
    bool has_rdkit;
    atomic_bool is_abandoned;
    MoleculeScore score;
    bool ok;
    Error error;
};

static bool read_time_limit(double *seconds, Error *error) {
    Str setting = str_from(getenv("ASSAY_MOLECULE_SECONDS"));
    *seconds = MOLECULE_MAX_SECONDS;
    return setting.len == 0 ||
           (str_to_double(setting, seconds) && *seconds >= 0.1 && *seconds <= 3600) ||
           error_set(error, ERROR_INPUT,
                     "ASSAY_MOLECULE_SECONDS takes a number from 0.1 to 3600, not '%.*s'",
                     STR_SHOW(setting));
}

// NULL if memory ran out.
static Helper *borrow_helper(MoleculePool *pool) {
    pthread_mutex_lock(&pool->lock);
    Helper *helper = pool->idle;
    pool->idle = helper ? helper->next : NULL;
    pthread_mutex_unlock(&pool->lock);
    return helper ? helper : calloc(1, sizeof *helper);
}

static void return_helper(MoleculePool *pool, Helper *helper) {
    pthread_mutex_lock(&pool->lock);
    helper->next = pool->idle;
    pool->idle = helper;
    pthread_mutex_unlock(&pool->lock);
}

static bool score_job(MoleculePool *pool, MoleculeJob *job) {
    if (!job->has_rdkit) {
        return pair_score(NULL, &job->pair, &job->arena, &job->score, &job->error);
    }
    Helper *helper = borrow_helper(pool);
    if (!helper) {
        return error_memory(&job->error);
    }
    helper->rdkit.seconds = pool->seconds;
    helper->rdkit.cancelled = &job->is_abandoned;
    bool ok = pair_score(&helper->rdkit, &job->pair, &job->arena, &job->score, &job->error);
    helper->rdkit.cancelled = NULL;
    return_helper(pool, helper);
    return ok;
}

static void score_batch(void *context, Work *const *batch, size_t count) {
    for (size_t i = 0; i < count; i++) {
        MoleculeJob *job = (MoleculeJob *)batch[i];
        job->ok = score_job(context, job);
    }
}

MoleculePool *molecule_pool_new(Error *error) {
    MoleculePool *pool = malloc(sizeof *pool);
    if (!pool) {
        (void)error_memory(error);
        return NULL;
    }
    *pool = (MoleculePool){.lock = PTHREAD_MUTEX_INITIALIZER};
    if (!read_time_limit(&pool->seconds, error) ||
        !(pool->workers = workers_new(score_batch, pool, error))) {
        free(pool);
        return NULL;
    }
    return pool;
}

void molecule_pool_free(MoleculePool *pool) {
    if (!pool) {
        return;
    }
    workers_free(pool->workers);
    for (Helper *helper; (helper = pool->idle);) {
        pool->idle = helper->next;
        rdkit_process_end(&helper->rdkit);
        free(helper);
    }
    free(pool);
}

MoleculeJob *molecule_submit(MoleculePool *pool, const MoleculePair *pair, Error *error) {
    MoleculeJob *job = calloc(1, sizeof *job);
    if (!job) {
        (void)error_memory(error);
        return NULL;
    }
    Error unused;
    Work *work = &job->work;
    work->share = 1; // a slow pair must hold up no other
    job->pool = pool;
    job->has_rdkit = molecule_rdkit_version(&unused) != NULL;
    job->pair = *pair;
    job->pair.reference = arena_copy(&job->arena, pair->reference);
    job->pair.prediction = arena_copy(&job->arena, pair->prediction);
    if (!arena_check(&job->arena, error) || !workers_submit(pool->workers, &work, 1, error)) {
        molecule_job_free(job);
        return NULL;
    }
    return job;
}

bool molecule_job_is_done(MoleculeJob *job) {
    return workers_is_done(job->pool->workers, &job->work);
}

int molecule_job_fd(MoleculeJob *job) {
    return workers_fd(job->pool->workers, &job->work);
}

const MoleculeScore *molecule_job_wait(MoleculeJob *job, Error *error) {
    workers_wait(job->pool->workers, &job->work);
    if (!job->ok && interrupt_check(error)) {
        *error = job->error;
    }
    return job->ok ? &job->score : NULL;
}

void molecule_job_free(MoleculeJob *job) {
    if (job) {
        job->is_abandoned = true;
        workers_end(job->pool->workers, &job->work);
        arena_free(&job->arena);
        free(job);
    }
}

// A queue of jobs, and a thread for each helper process that takes them in order.
#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <time.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "base/processors.h"
#include "chem/pair.h"

// `lock` guards the queue, the counts, and each job's `is_done`, `is_abandoned` and `fd`.
struct MoleculePool {
    double seconds;
    pthread_mutex_t lock;
    pthread_cond_t has_work;
    pthread_cond_t has_result;
    MoleculeJob *first, *last;
    size_t unfinished_count;
    atomic_bool is_closing;
    pthread_t *threads;
    size_t thread_count, thread_limit;
};

struct MoleculeJob {
    MoleculePool *pool;
    MoleculeJob *next;
    Arena arena;
    MoleculePair pair;
    MoleculeScore score;
    bool is_done;
    bool is_abandoned; // so whoever takes it from the queue frees it
    int fd;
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

MoleculePool *molecule_pool_new(Error *error) {
    double seconds = 0;
    if (!read_time_limit(&seconds, error)) {
        return NULL;
    }
    size_t thread_limit = (size_t)processors_usable();
    MoleculePool *pool = malloc(sizeof *pool);
    pthread_t *threads = calloc(thread_limit, sizeof *threads);
    if (!pool || !threads) {
        free(pool);
        free(threads);
        (void)error_memory(error);
        return NULL;
    }
    *pool = (MoleculePool){
        .seconds = seconds,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .has_work = PTHREAD_COND_INITIALIZER,
        .has_result = PTHREAD_COND_INITIALIZER,
        .threads = threads,
        .thread_limit = thread_limit,
    };
    return pool;
}

static void destroy_job(MoleculeJob *job) {
    arena_free(&job->arena);
    free(job);
}

void molecule_pool_free(MoleculePool *pool) {
    if (!pool) {
        return;
    }
    pthread_mutex_lock(&pool->lock);
    pool->is_closing = true;
    pthread_cond_broadcast(&pool->has_work);
    pthread_mutex_unlock(&pool->lock);
    for (size_t i = 0; i < pool->thread_count; i++) {
        pthread_join(pool->threads[i], NULL);
    }
    free(pool->threads);
    free(pool);
}

// With the lock held, which is let go during the work.
static void do_first_job(MoleculePool *pool, RdkitProcess *rdkit) {
    MoleculeJob *job = pool->first;
    pool->first = job->next;
    if (!job->is_abandoned) {
        pthread_mutex_unlock(&pool->lock);
        job->ok = pair_score(rdkit, &job->pair, &job->arena, &job->score, &job->error);
        pthread_mutex_lock(&pool->lock);
    }
    pool->unfinished_count--;
    job->is_done = true;
    if (job->is_abandoned) {
        destroy_job(job);
    } else if (job->fd) {
        (void)eventfd_write(job->fd, 1);
    }
    pthread_cond_signal(&pool->has_result);
}

static void *serve(void *context) {
    MoleculePool *pool = context;
    RdkitProcess rdkit = {.seconds = pool->seconds, .cancelled = &pool->is_closing};
    pthread_mutex_lock(&pool->lock);
    while (pool->first || !pool->is_closing) {
        if (pool->first) {
            do_first_job(pool, &rdkit);
        } else {
            pthread_cond_wait(&pool->has_work, &pool->lock);
        }
    }
    pthread_mutex_unlock(&pool->lock);
    rdkit_process_end(&rdkit);
    return NULL;
}

static bool enqueue(MoleculePool *pool, MoleculeJob *job, Error *error) {
    pthread_mutex_lock(&pool->lock);
    if (pool->thread_count <= pool->unfinished_count && pool->thread_count < pool->thread_limit &&
        pthread_create(&pool->threads[pool->thread_count], NULL, serve, pool) == 0) {
        pool->thread_count++;
    }
    bool ok = pool->thread_count > 0;
    if (ok) {
        *(pool->first ? &pool->last->next : &pool->first) = job;
        pool->last = job;
        pool->unfinished_count++;
        pthread_cond_signal(&pool->has_work);
    }
    pthread_mutex_unlock(&pool->lock);
    return ok || error_set(error, ERROR_FAILED, "cannot start a thread for RDKit");
}

MoleculeJob *molecule_submit(MoleculePool *pool, const MoleculePair *pair, Error *error) {
    MoleculeJob *job = calloc(1, sizeof *job);
    if (!job) {
        (void)error_memory(error);
        return NULL;
    }
    job->pool = pool;
    job->pair = *pair;
    job->pair.reference = arena_copy(&job->arena, pair->reference);
    job->pair.prediction = arena_copy(&job->arena, pair->prediction);
    Error unused;
    bool ok = arena_check(&job->arena, error);
    if (ok && molecule_rdkit_version(&unused)) {
        ok = enqueue(pool, job, error);
    } else if (ok) {
        ok = job->ok = job->is_done = pair_score(NULL, &job->pair, &job->arena, &job->score, error);
    }
    if (!ok) {
        destroy_job(job);
        return NULL;
    }
    return job;
}

bool molecule_job_is_done(MoleculeJob *job) {
    pthread_mutex_lock(&job->pool->lock);
    bool is_done = job->is_done;
    pthread_mutex_unlock(&job->pool->lock);
    return is_done;
}

int molecule_job_fd(MoleculeJob *job) {
    pthread_mutex_lock(&job->pool->lock);
    if (!job->fd) {
        int made = eventfd(job->is_done, EFD_CLOEXEC | EFD_NONBLOCK);
        job->fd = made > 0 ? made : 0;
    }
    int fd = job->fd;
    pthread_mutex_unlock(&job->pool->lock);
    return fd;
}

const MoleculeScore *molecule_job_wait(MoleculeJob *job, Error *error) {
    enum { SECOND = 1000000000, PAUSE = SECOND / 10 };
    MoleculePool *pool = job->pool;
    bool ok = true;
    pthread_mutex_lock(&pool->lock);
    while (!job->is_done && (ok = interrupt_check(error))) {
        struct timespec until = {0};
        (void)clock_gettime(CLOCK_REALTIME, &until);
        until.tv_sec += (until.tv_nsec + PAUSE) / SECOND;
        until.tv_nsec = (until.tv_nsec + PAUSE) % SECOND;
        (void)pthread_cond_timedwait(&pool->has_result, &pool->lock, &until);
    }
    pthread_mutex_unlock(&pool->lock);
    if (ok && !job->ok) {
        *error = job->error;
    }
    return ok && job->ok ? &job->score : NULL;
}

void molecule_job_free(MoleculeJob *job) {
    if (!job) {
        return;
    }
    MoleculePool *pool = job->pool;
    pthread_mutex_lock(&pool->lock);
    if (job->fd) {
        close(job->fd);
    }
    job->is_abandoned = true;
    if (job->is_done) {
        destroy_job(job);
    }
    pthread_mutex_unlock(&pool->lock);
}

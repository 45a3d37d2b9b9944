// A caller never waits for a thread to come: it works through its own batch, and idle threads join in. So
// batches can nest, come from many callers at once, and finish with no threads at all.
#include "host/pool.h"
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

// A batch in progress, on its caller's stack.
typedef struct offer {
  struct offer *next;
  const ups_batch *batch;
  fenv_t floating_point;    // the caller's, so that results do not depend on who computes them
  uint32_t joined, working; // threads of the pool
  pthread_cond_t all_left;
  _Alignas(UPS_CACHE_LINE) _Atomic uint64_t next_task;
} offer;

typedef struct pool {
  size_t users;
  offer *offers;
  pthread_cond_t has_news;
  uint32_t thread_count;
  pthread_t threads[UPSI_MAX_THREADS];
} pool;

// Guards `shared`, and all of every pool and offer but `next_task`.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pool *shared;

static void work_through(offer *work, uint32_t worker) {
  const ups_batch batch = *work->batch;
  for (;;) {
    const uint64_t task = atomic_fetch_add_explicit(&work->next_task, 1, memory_order_relaxed);
    if (task >= batch.task_count) return;
    batch.task(batch.args, batch.job, task, worker);
  }
}

static bool wants_help(offer *work) {
  return work->joined + 1 < work->batch->workers &&
         atomic_load_explicit(&work->next_task, memory_order_relaxed) < work->batch->task_count;
}

static void *serve(void *argument) {
  pool *self = argument;
  pthread_mutex_lock(&lock);
  while (self->users) {
    offer *work = self->offers;
    while (work && !wants_help(work)) work = work->next;
    if (!work) {
      pthread_cond_wait(&self->has_news, &lock);
      continue;
    }
    const uint32_t worker = ++work->joined;
    work->working++;
    pthread_mutex_unlock(&lock);
    fesetenv(&work->floating_point);
    work_through(work, worker);
    pthread_mutex_lock(&lock);
    if (!--work->working) pthread_cond_signal(&work->all_left);
  }
  pthread_mutex_unlock(&lock);
  return NULL;
}

// The threads take no signal that was meant for the program. A fault of their own still reaches its handler.
static void grow(pool *self, uint32_t thread_count) {
  if (self->thread_count >= thread_count) return;
  static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
  sigset_t blocked, before;
  sigfillset(&blocked);
  for (size_t i = 0; i < UPSI_COUNT(faults); i++) sigdelset(&blocked, faults[i]);
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  while (self->thread_count < thread_count &&
         !pthread_create(&self->threads[self->thread_count], NULL, serve, self))
    self->thread_count++;
  pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void run_together(const ups_batch *batch, uint32_t helpers) {
  offer work = {.batch = batch, .all_left = PTHREAD_COND_INITIALIZER};
  fegetenv(&work.floating_point);
  int cancel_state; // other threads use this stack frame
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);

  pthread_mutex_lock(&lock);
  pool *self = shared;
  grow(self, helpers);
  work.next = self->offers;
  self->offers = &work;
  const bool needs_all = helpers >= self->thread_count;
  pthread_mutex_unlock(&lock);
  if (needs_all) pthread_cond_broadcast(&self->has_news);
  for (uint32_t i = 0; !needs_all && i < helpers; i++) pthread_cond_signal(&self->has_news);

  work_through(&work, 0);

  pthread_mutex_lock(&lock);
  offer **link = &self->offers;
  while (*link != &work) link = &(*link)->next;
  *link = work.next;
  while (work.working) pthread_cond_wait(&work.all_left, &lock);
  pthread_mutex_unlock(&lock);
  pthread_cond_destroy(&work.all_left);
  pthread_setcancelstate(cancel_state, NULL);
}

void upsi_pool_run(const ups_batch *batch) {
  const uint64_t workers = batch->task_count < batch->workers ? batch->task_count : batch->workers;
  if (workers > 1)
    run_together(batch, (uint32_t)workers - 1);
  else
    for (uint64_t task = 0; task < batch->task_count; task++) batch->task(batch->args, batch->job, task, 0);
}

static void lock_pool(void) { pthread_mutex_lock(&lock); }
static void unlock_pool(void) { pthread_mutex_unlock(&lock); }

// A child of fork has none of the threads, and starts its own.
static void forget_threads(void) {
  if (shared) {
    shared->offers = NULL;
    shared->thread_count = 0;
    shared->has_news = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
  }
  unlock_pool();
}

// Registered on load: doing it on first use would race with a fork in another thread.
static int fork_watch_failure;
__attribute__((constructor)) static void watch_forks(void) {
  fork_watch_failure = pthread_atfork(lock_pool, unlock_pool, forget_threads);
}

ups_status upsi_pool_retain(ups_error **error) {
  if (fork_watch_failure) return upsi_no_memory(error);
  pthread_mutex_lock(&lock);
  if (!shared) {
    shared = calloc(1, sizeof *shared);
    if (shared) shared->has_news = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
  }
  const bool retained = shared != NULL;
  if (retained) shared->users++;
  pthread_mutex_unlock(&lock);
  return retained ? UPS_OK : upsi_no_memory(error);
}

void upsi_pool_release(void) {
  pthread_mutex_lock(&lock);
  pool *self = shared;
  const bool is_last = !--self->users;
  if (is_last) shared = NULL;
  pthread_mutex_unlock(&lock);
  if (!is_last) return;
  pthread_cond_broadcast(&self->has_news);
  for (uint32_t i = 0; i < self->thread_count; i++) pthread_join(self->threads[i], NULL);
  pthread_cond_destroy(&self->has_news);
  free(self);
}

// Host functions in their natural signatures: callback iterators and a custom iterator's advance.
#include "support/build.h"
#include "support/trial.h"
#include <pthread.h>

// Passed in registers of two classes, and in memory.
typedef struct {
  float x;
  int8_t n;
  double y;
} mixed;
typedef struct {
  int64_t v[5];
} big;

typedef struct journal {
  pthread_t thread;
  uint64_t gets, puts, expected_gets, faults;
} journal;

static void note_get(journal *j, uint64_t i) {
  j->faults += i != j->gets++ || j->puts || !pthread_equal(j->thread, pthread_self());
}

static void note_put(journal *j, uint64_t i, bool right) {
  j->faults +=
      !right || i != j->puts++ || j->gets != j->expected_gets || !pthread_equal(j->thread, pthread_self());
}

// Each `get` gives the same item every time, and each `put` expects its running sums.
static int8_t get_narrow(void *user, uint64_t i) {
  note_get(user, i);
  return -1;
}
static void put_narrow(void *user, uint64_t i, int8_t sum) { note_put(user, i, sum == (int8_t) - (i + 1)); }
static mixed get_mixed(void *user, uint64_t i) {
  note_get(user, i);
  return (mixed){0.5F, 1, -2};
}
static void put_mixed(void *user, uint64_t i, mixed sum) {
  note_put(user, i,
           sum.x == 0.5F * (float)(i + 1) && sum.n == (int8_t)(i + 1) && sum.y == -2 * (double)(i + 1));
}
static big get_big(void *user, uint64_t i) {
  note_get(user, i);
  return (big){{1, 2, 3, 4, 5}};
}
static void put_big(void *user, uint64_t i, big sum) {
  note_put(user, i, sum.v[0] == (int64_t)i + 1 && sum.v[4] == 5 * sum.v[0]);
}

static void scan_between_callbacks(const char *name, const ups_type *type, ups_function *get,
                                   ups_function *put) {
  tap_begin("callbacks on %s run in order on the calling thread, every get before any put", name);
  const ups_iter *items = callback(type, get, put);
  const ups_plan *plan = PLAN(scan, .input = items, .op = OP(ADD), .output = items);
  FOR_SIZES(n, sizeof(big), USUAL) {
    journal j = {.thread = pthread_self(), .expected_gets = n};
    pass_arg((ups_arg){&j, n});
    pass_arg((ups_arg){&j, n});
    run(plan, n);
    tap_expect(j.gets == n && j.puts == n && !j.faults, "%zu items: %zu gets, %zu puts, %zu of them wrong",
               (size_t)n, (size_t)j.gets, (size_t)j.puts, (size_t)j.faults);
    verify();
  }
}

static void put_odd(void *user, uint64_t i, uint32_t value) { note_put(user, i, value == 2 * i + 1); }

static void select_into_callback(void) {
  tap_begin("a select calls put for the selected items alone");
  const ups_plan *plan = PLAN(partition, .input = counting(TYPE(UINT32)),
                              .predicate = source_op("bool odd(uint32_t x) { return x & 1; }", "odd", NULL),
                              .selected = callback(TYPE(UINT32), NULL, (ups_function *)put_odd));
  FOR_SIZES(n, sizeof(uint32_t), USUAL) {
    journal j = {.thread = pthread_self()};
    PASS(uint32_t, 0);
    pass_arg((ups_arg){&j, n});
    run(plan, n);
    tap_expect(j.puts == n / 2 && !j.faults, "%zu items: %zu puts, %zu of them wrong", (size_t)n,
               (size_t)j.puts, (size_t)j.faults);
    verify();
  }
}

static void impossible_type(const char *name, const ups_type *type) {
  tap_begin("a callback on %s is refused, since libffi cannot pass it truly", name);
  ups_iter *iter = NULL;
  refused(ups_iter_new_callback(type, (ups_function *)get_big, NULL, &iter, &error), UPS_ERROR_UNSUPPORTED,
          "by value");
  EXPECT(!iter);
}

SHARED_SOURCE(
    ramp_source,
    typedef struct {
      double value;
      float slope;
    } ramp;
    void ramp_advance(ramp *r, const uint64_t *offset) {
      r->value += r->slope * (double)(int64_t)*offset;
    } void ramp_read(ramp *r, double *result) { *result = r->value; })

static ramp ramp_after(ramp r, int64_t n) {
  ramp_advance(&r, &(uint64_t){(uint64_t)n});
  return r;
}

static void start_part_way(void) {
  tap_begin("ups_iter_advance lets a run start part-way");
  const ups_op_options *options = OPTIONS(.convention = UPS_BY_POINTER);
  ups_custom_desc *desc =
      DESC(custom, .type = TYPE(FLOAT64),
           .state = STRUCT(ramp, FIELD(ramp, value, TYPE(FLOAT64)), FIELD(ramp, slope, TYPE(FLOAT32))),
           .advance = source_op(ramp_source, "ramp_advance", options),
           .read = source_op(ramp_source, "ramp_read", options));
  ramp state = {10, 0.5F};
  refused(ups_iter_advance(custom(desc), &state, 1, &error), UPS_ERROR_ARGUMENT, "host_advance");
  desc->host_advance = (ups_function *)ramp_after;
  const ups_iter *input = custom(desc);
  refused(ups_iter_advance(input, NULL, 1, &error), UPS_ERROR_ARGUMENT, "state");
  refused(ups_iter_advance(NULL, &state, 1, &error), UPS_ERROR_ARGUMENT, "iter");
  succeeded(ups_iter_advance(input, &state, ((int64_t)1 << 33) + 4, &error));
  succeeded(ups_iter_advance(input, &state, -((int64_t)1 << 33), &error));
  EXPECT(state.value == 12 && state.slope == 0.5F);
  pass_value(&state, sizeof state);
  double *sum = pass_poisoned(TYPE(FLOAT64), 1);
  run(PLAN(reduce, .input = input, .op = OP(ADD), .output = pointer_to(TYPE(FLOAT64))), 1000);
  *sum = 12 * 1000 + 0.5 * 499500;
  verify();
}

int main(void) {
  suite_begin();
  scan_between_callbacks("int8", TYPE(INT8), (ups_function *)get_narrow, (ups_function *)put_narrow);
  scan_between_callbacks("a small struct",
                         STRUCT(mixed, FIELD(mixed, x, TYPE(FLOAT32)), FIELD(mixed, n, TYPE(INT8)),
                                FIELD(mixed, y, TYPE(FLOAT64))),
                         (ups_function *)get_mixed, (ups_function *)put_mixed);
  scan_between_callbacks("a large struct", STRUCT(big, FIELD(big, v, array_of(TYPE(INT64), 5))),
                         (ups_function *)get_big, (ups_function *)put_big);
  select_into_callback();
  impossible_type("opaque bytes", opaque_of(16, 8));
  impossible_type("float16", TYPE(FLOAT16));
  impossible_type("a packed struct",
                  struct_of(5, 0, LIST(ups_field, {"a", TYPE(UINT8), 0}, {"b", TYPE(UINT32), 1})));
  impossible_type("an over-aligned struct", struct_of(32, 32, LIST(ups_field, {"a", TYPE(FLOAT64), 0})));
  start_part_way();
  return suite_end();
}

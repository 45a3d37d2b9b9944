// Compiled operators whose signatures do not fit are refused, and those that do are not.
#include "saved.h"

typedef struct triple {
  uint16_t a, b, c;
} triple;
#define TRIPLE "struct triple { uint16_t a, b, c; };\n"

typedef enum use {
  MAP_WORD,
  MAP_WORD_BY_POINTER,
  MAP_WIDE_BY_POINTER,
  MAP_WITH_STATE,
  MAP_TRIPLE,
  MAP_NARROW,
  TEST,
  TEST_BY_POINTER,
  USES
} use;

static const ups_op_options *options_for(use how) {
  static ups_op_options options;
  options = *OPTIONS(.state = how == MAP_WITH_STATE ? TYPE(UINT32) : NULL,
                     .convention =
                         how == MAP_WORD_BY_POINTER || how == MAP_WIDE_BY_POINTER || how == TEST_BY_POINTER);
  return &options;
}

static const ups_type *item_for(use how) {
  if (how == MAP_TRIPLE)
    return STRUCT(triple, FIELD(triple, a, TYPE(UINT16)), FIELD(triple, b, TYPE(UINT16)),
                  FIELD(triple, c, TYPE(UINT16)));
  return how == MAP_WIDE_BY_POINTER ? TYPE(UINT64) : how == MAP_NARROW ? TYPE(UINT8) : TYPE(UINT32);
}

// A plan that calls `f` in that way, compiled once and linked for each case.
static const ups_plan *plan_for(use how) {
  static const ups_plan *plans[USES];
  if (plans[how]) return plans[how];
  const ups_iter *items = pointer_to(item_for(how));
  const ups_op *f = declared_op("f", options_for(how));
  if (how == TEST || how == TEST_BY_POINTER)
    return plans[how] = PLAN(partition, .input = items, .predicate = f, .selected = items);
  return plans[how] = PLAN(transform, INPUTS(items), .op = f, .output = items);
}

static const struct {
  use how;
  const char *source, *complaint;
} misfits[] = {
    {MAP_WORD_BY_POINTER, "int f(int a) { return a; }", "1 parameter, and is given 2"},
    {MAP_WORD_BY_POINTER, "void f(int *state, int *a, int *r) { *r = *state + *a; }", "3 parameters"},
    {MAP_WORD_BY_POINTER, "int f(int a, int b) { return a + b; }", "parameter 1 has 4 bytes"},
    {MAP_WORD_BY_POINTER, "double f(double a, double b) { return a + b; }", "not a pointer"},
    {MAP_WORD_BY_POINTER, "void f(double *a, double *r) { *r = *a + 1; }",
     "uses 8 bytes through parameter 1"},
    {MAP_WORD_BY_POINTER, "void f(int *a, long *r) { *r = *a; }", "uses 8 bytes through parameter 2"},
    {MAP_WORD_BY_POINTER, "void f(int *a, int *r) { *r = a[0] + a[2]; }", "uses 12 bytes"},
    {MAP_WORD_BY_POINTER, "void f(int *r, int *a) { *r = *a + 1; }", "stores 0 bytes"},
    {MAP_WIDE_BY_POINTER, "void f(int *a, int *r) { *r = *a + 1; }", "stores 4 bytes"},
    {MAP_WORD, "double f(double a) { return a + 1; }", "parameter 1 has 8 bytes"},
    {MAP_WORD, "long f(int a) { return a; }", "returns 8 bytes"},
    {MAP_WORD, "void f(int a) {}", "returns 0 bytes"},
    {MAP_WORD, "void f(int *a, int *r) { *r = *a; }", "2 parameters"},
    {MAP_WITH_STATE, "int f(int a) { return a; }", "(the state, 1 argument)"},
    {MAP_WITH_STATE, "int f(long *state, int a) { return *state / a; }", "uses 8 bytes through parameter 1"},
    {MAP_TRIPLE, "struct pair { int a, b; };\npair f(pair x) { return x; }", "parameter 1 has 8 bytes"},
    {TEST, "long f(int a) { return a; }", "returns 8 bytes"},
    {TEST_BY_POINTER, "void f(int *a, bool *r) {}", "stores 0 bytes"},
};

// Each adds 1 to the first byte of an item whose bytes are all 1, or selects the item.
static const struct {
  use how;
  const char *source;
} fits[] = {
    {MAP_WORD_BY_POINTER, "void f(uint64_t a, uint64_t r) { *(int *)r = *(int *)a + 1; }"},
    // As numba declares a function with no result.
    {MAP_WORD_BY_POINTER, "void *f(int *a, int *r) { *r = *a + 1; return 0; }"},
    {MAP_WORD_BY_POINTER, "void f(char *a, char *r) { for (int i = 0; i < 4; i++) r[i] = a[i] + !i; }"},
    {MAP_WORD_BY_POINTER,
     "void f(char *a, char *r) { r[0] = 2; for (int i = 1; i < 3 + *a; i++) r[i] = a[i]; }"},
    {MAP_WORD_BY_POINTER,
     "__noinline__ void g(int *a, int *r) { *r = *a + 1; }\nvoid f(int *a, int *r) { g(a, r); }"},
    {MAP_WIDE_BY_POINTER, "void f(int *a, int *r) { r[0] = a[0] + 1; r[1] = a[1]; }"},
    {MAP_WORD, "float f(float a) { return __int_as_float(__float_as_int(a) + 1); }"},
    {MAP_WITH_STATE, "int f(const int *state, int a) { return a + (*state > 1 ? state[*state] : 1); }"},
    {MAP_TRIPLE, TRIPLE "triple f(triple x) { x.a++; return x; }"},
    {MAP_NARROW, "uint8_t f(uint8_t a) { return a + 1; }"},
    {TEST, "bool f(int a) { return a > 0; }"},
    {TEST_BY_POINTER, "void f(int *a, bool *r) { *r = *a > 0; }"},
    {TEST_BY_POINTER, "void f(int *a, int *r) { *r = *a & 256; }"},
};

static void expect_fit(use how, const ups_op *op) {
  const unsigned char ones[8] = {1, 1, 1, 1, 1, 1, 1, 1};
  const ups_type *type = item_for(how);
  const ups_plan *plan = link_with(plan_for(how), op);
  pass_items(type, 1, ones);
  if (how == MAP_WITH_STATE) PASS(uint32_t, 0);
  unsigned char *result = pass_poisoned(type, 1);
  run(plan, 1);
  memcpy(result, ones, ups_type_size(type));
  *result += how != TEST && how != TEST_BY_POINTER;
  verify();
}

static void check_format(int32_t format) {
  const char *name = format == UPS_PTX ? "PTX" : "LTO-IR";
  for (size_t i = 0; i < LENGTH(misfits); i++) {
    tap_begin("%s misfit %zu: %s", name, i + 1, misfits[i].complaint);
    const ups_plan *plan = plan_for(misfits[i].how);
    ups_plan *linked = NULL;
    const ups_status status = ups_plan_link(
        plan, compiled_op(format, misfits[i].source, "f", options_for(misfits[i].how)), &linked, &error);
    EXPECT(strstr(ups_error_message(error), "\"f\" does not fit"));
    refused(status, UPS_ERROR_LINK, misfits[i].complaint);
    ups_plan_free(linked);
  }
  for (size_t i = 0; i < LENGTH(fits); i++) {
    tap_begin("%s fit %zu", name, i + 1);
    tap_note("%s", fits[i].source);
    expect_fit(fits[i].how, compiled_op(format, fits[i].source, "f", options_for(fits[i].how)));
  }
}

static void handwritten_ptx(void) {
  tap_begin("PTX with comments, line numbers, a declaration and a result that nobody wants");
  const char *ptx =
      ".version 7.0\n.target sm_75\n.address_size 64\n.file 1 \".func f() {}\"\n"
      "// .func f(.param .b8 x) {}\n"
      ".visible .func (.param .b64 out) f(.param .b64 a, .param .b64 r);\n"
      ".visible .func (.param .b64 out) f(.param .b64 a, /* , */ .param .b64 r) {\n"
      "  .reg .b64 p, q; .reg .b32 x;\n  .loc 1 1 1\n  ld.param.b64 p, [a]; ld.param.b64 q, [r];\n"
      "  ld.u32 x, [p+0]; add.u32 x, x, 1; add.u64 q, q, 4; st.u32 [q+-4], x;\n"
      "done:\n  .loc 1 2 1\n  st.param.b64 [out], 0;\n  ret;\n}\n";
  expect_fit(MAP_WORD_BY_POINTER, code_op(UPS_PTX, text_bytes(ptx), "f", options_for(MAP_WORD_BY_POINTER)));

  tap_begin("PTX that is too new says so");
  ups_plan *linked = NULL;
  const ups_op *future = code_op(UPS_PTX, text_bytes(joined(".version 99.0", strchr(ptx, '\n'))), "f",
                                 options_for(MAP_WORD_BY_POINTER));
  refused(ups_plan_link(plan_for(MAP_WORD_BY_POINTER), future, &linked, &error), UPS_ERROR_LINK,
          ".version 99.0");

  tap_begin("PTX that is cut short is an error of the linker");
  for (size_t size = (size_t)(strstr(ptx, ".visible") - ptx); size < strlen(ptx) - 2;
       size += 1 + random_below(120)) {
    const ups_op *op = code_op(UPS_PTX, (ups_bytes){ptx, size}, "f", options_for(MAP_WORD_BY_POINTER));
    refused(ups_plan_link(plan_for(MAP_WORD_BY_POINTER), op, &linked, &error), UPS_ERROR_LINK, "");
  }
}

static void missing_helper(void) {
  tap_begin("a helper that no code defines is named");
  ups_plan *linked = NULL;
  const ups_op *op = compiled_op(UPS_LTO_IR, "int lost(int);\nint f(int a) { return lost(a); }", "f", NULL);
  refused(ups_plan_link(plan_for(MAP_WORD), op, &linked, &error), UPS_ERROR_LINK, "\"lost\"");
}

int main(void) {
  suite_begin();
  if (tier == TIER_HOST || tier == TIER_EMULATOR) {
    tap_skip("signatures", "only NVIDIA's own linker shows them");
    return suite_end();
  }
  check_format(UPS_LTO_IR);
  check_format(UPS_PTX);
  handwritten_ptx();
  missing_helper();
  return suite_end();
}

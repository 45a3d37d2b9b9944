#include "plan/stock.h"
#include "embedded.h"
#include <stdbool.h>
#include <string.h>

static const struct {
  const char *function, *file;
  bool takes_integers;
} operators[] = {
    {"affine", "stock/affine.c", false},       {"argmax", "stock/extremum.c", true},
    {"argmin", "stock/extremum.c", true},      {"compensated_sum", "stock/compensated_sum.c", false},
    {"logaddexp", "stock/logaddexp.c", false}, {"welford", "stock/welford.c", false},
};

static const struct {
  const char *suffix, *flag;
  bool is_integer;
} types[] = {
    {"_f32", "-DT=float", false},
    {"_f64", "-DT=double", false},
    {"_i32", "-DT=int32_t", true},
    {"_i64", "-DT=int64_t", true},
};

static const char *text_of(const char *file) {
  for (size_t i = 0; i < upsi_file_count; i++)
    if (!strcmp(upsi_files[i].name, file)) return upsi_files[i].text;
  return NULL;
}

ups_status upsi_stock_new(const char *name, ups_op **op, ups_error **error) {
  *op = NULL;
  for (size_t i = 0; i < UPSI_COUNT(operators); i++) {
    const size_t length = strlen(operators[i].function);
    if (strncmp(name, operators[i].function, length) != 0) continue;
    for (size_t t = 0; t < UPSI_COUNT(types); t++) {
      if (strcmp(name + length, types[t].suffix) != 0) continue;
      if (types[t].is_integer && !operators[i].takes_integers) continue;
      const char *const flags[] = {types[t].flag, NULL};
      const ups_op_options options = {
          .size = sizeof options, .file_name = operators[i].file, .compile_flags = flags};
      return ups_op_new_source(text_of(operators[i].file), operators[i].function, &options, op, error);
    }
  }
  return UPS_OK;
}

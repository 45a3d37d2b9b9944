// A libFuzzer target for the reader of saved plans. An input is a blob, whose size and checksum are put
// right, or else a bare description. It goes as far as the source for both backends, and compiles nothing.
// tests/fixtures has seeds.
#include "plan/blob.h"
#include "cuda/probe.h"
#include "cuda/probe_ptx.h"
#include "plan/context.h"
#include <endian.h>
#include <stdlib.h>
#include <string.h>

enum { SIZE_AT = 16, SMALLEST_BLOB = 32 };

static void require(bool holds) {
  if (!holds) abort();
}

// Every failure comes with a message, and no success does.
static bool passes(ups_status status, ups_error **error) {
  require(status ? *error && *ups_error_message(*error) : !*error);
  ups_error_free(*error);
  *error = NULL;
  return !status;
}

// A saved operator can bring any text as its PTX.
static void read_ptx(const upsi_unit *unit) {
  ups_error *error = NULL;
  passes(upsi_probe_check(unit, &(upsi_text){0}, &error), &error);
  const ups_op *op = upsi_unit_find_op(unit, UPS_PTX);
  if (op) upsi_ptx_drop_result(op->code->data, op->code->size, op->name);
}

static void generate(const char *target, ups_context **context, const upsi_job *job) {
  ups_error *error = NULL;
  upsi_program *program = NULL;
  require(*context || !ups_context_new(target, NULL, context, NULL));
  if (!passes(upsi_program_new((*context)->device, job, &program, &error), &error)) return;
  require(!program->description.addresses.size);
  read_ptx(&program->generated.unit);
  upsi_program_free(program);
}

static void read_description(ups_bytes bytes) {
  static ups_context *host, *gpu;
  ups_error *error = NULL;
  upsi_job job;
  if (!passes(upsi_description_read(bytes, &job, &error), &error)) return;
  generate("host", &host, &job);
  generate("sm_90", &gpu, &job);
  upsi_job_release(&job);
}

static void store(char *to, uint64_t number) { memcpy(to, &(uint64_t){htole64(number)}, sizeof number); }

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size < SMALLEST_BLOB) return 0;
  char *sealed = malloc(size);
  require(sealed);
  memcpy(sealed, data, size);
  store(sealed + SIZE_AT, size);
  store(sealed + size - sizeof(uint64_t), upsi_crc(0, sealed, size - sizeof(uint64_t)));

  ups_error *error = NULL;
  upsi_blob blob;
  const ups_bytes bytes = {sealed, size};
  if (passes(upsi_blob_read(bytes, &blob, &error), &error)) {
    upsi_text again = {0};
    require(!upsi_blob_write(&blob, &again, NULL) && upsi_text_holds(&again, bytes));
    upsi_text_free(&again);
    const upsi_blob_image *image = upsi_blob_choose(&blob, "sm_89", 0);
    require(!image || (!image->stamp && !strncmp(image->architecture, "sm_", 3)));
    read_description(blob.description);
  } else {
    read_description((ups_bytes){data, size});
  }
  free(sealed);
  return 0;
}

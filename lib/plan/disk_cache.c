#include "plan/disk_cache.h"
#include "plan/blob.h"
#include "plan/cache_folder.h"
#include <string.h>

// Only names the file. A hit is checked against the whole key.
static uint64_t key_of(const upsi_program *program, size_t index, const upsi_text *compiler) {
  const char *architecture = program->device->architectures[index];
  uint64_t crc = upsi_crc(0, &program->stamp, sizeof program->stamp);
  crc = upsi_crc(crc, architecture, strlen(architecture) + 1);
  crc = upsi_crc(crc, compiler->data, compiler->size);
  return upsi_crc(crc, program->description.bytes.data, program->description.bytes.size);
}

void upsi_disk_cache_fetch(upsi_program *program, size_t index, const upsi_text *compiler) {
  upsi_text file = {0};
  upsi_blob entry;
  const upsi_blob_image *image = entry.images;
  if (upsi_cache_folder_read(key_of(program, index, compiler), &file) &&
      !upsi_blob_read(upsi_bytes_of(&file), &entry, NULL) && entry.image_count == 1 &&
      upsi_text_holds(&program->description.bytes, entry.description) &&
      upsi_text_holds(compiler, entry.compiler) && image->stamp == program->stamp &&
      !strcmp(image->architecture, program->device->architectures[index]))
    upsi_text_add(&program->images[index], image->code.data, image->code.size);
  upsi_text_free(&file);
}

void upsi_disk_cache_store(const upsi_program *program, size_t index, const upsi_text *compiler) {
  const upsi_blob entry = {
      program->job.algorithm,
      upsi_bytes_of(&program->description.bytes),
      upsi_bytes_of(compiler),
      1,
      {{program->device->architectures[index], program->stamp, upsi_bytes_of(&program->images[index])}}};
  upsi_text file = {0};
  if (!upsi_blob_write(&entry, &file, NULL)) upsi_cache_folder_write(key_of(program, index, compiler), &file);
  upsi_text_free(&file);
}

// What types, operators and iterators have in common.
#include "describe/describe.h"
#include <string.h>

void *upsi_retain(const void *object) {
  upsi_refs *refs = (upsi_refs *)object;
  if (refs && *refs) ++*refs;
  return refs;
}

bool upsi_release(const void *object) {
  upsi_refs *refs = (upsi_refs *)object;
  return refs && *refs && --*refs == 0;
}

bool upsi_is_identifier(const char *name) {
  enum { LONGEST = 1024 };
  const size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789");
  return length && length <= LONGEST && !name[length] && (*name < '0' || *name > '9');
}

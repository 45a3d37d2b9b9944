// Conditions are left to the compiler, so an #include is expanded whichever branch it is in, and one that
// cannot be expanded becomes an #error.
#include "describe/source.h"
#include "describe/source_file.h"
#include "describe/source_flags.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LOOKUPS = 16384 };

// The preludes hold these already.
static const char standard_headers[] =
    "assert.h float.h limits.h math.h stdalign.h stdbool.h stddef.h stdint.h stdlib.h string.h";

typedef struct header {
  struct header *next;
  upsi_source_file file;
  dev_t device;
  ino_t inode;
  size_t number;
  // Set while its guard is sure to be defined, which lasts until the branch that included it ends.
  bool is_guarded_off;
  size_t branch_depth;
} header;

typedef struct flattener {
  upsi_text *out;
  upsi_text folders;
  header *headers;
  size_t lookups, include_depth;
  size_t branch_depth; // include guards aside
  ups_error **error;
} flattener;

// A file that is being copied.
typedef struct reader {
  const upsi_source_file *file;
  const char *path; // "" for the operator's own text
  size_t number;
  upsi_lexer lexer;
  const char *copied;
  bool has_added_lines;
} reader;

static ups_status refuse_size(ups_error **error) {
  return upsi_refuse(error, "the source is longer than 16 MiB with its included files");
}

static ups_status check_output(const flattener *f) {
  return f->out->size > UPSI_MAX_SOURCE ? refuse_size(f->error) : upsi_text_status(f->out, f->error);
}

static void add_quoted(upsi_text *out, const char *text, size_t size) {
  upsi_print(out, "\"");
  for (size_t i = 0; i < size; i++) {
    if (text[i] == '"' || text[i] == '\\') upsi_print(out, "\\");
    upsi_text_add(out, (unsigned char)text[i] < ' ' ? "?" : text + i, 1);
  }
  upsi_print(out, "\"");
}

// Copies the text before `start`, and drops what follows up to `end`.
static void skip(flattener *f, reader *r, const char *start, const char *end) {
  upsi_text_add(f->out, r->copied, start - r->copied);
  r->copied = end;
}

// Reads "name" or <name>, which have no escapes. The token has the name alone, and is empty if there is none.
static upsi_token lex_header_name(upsi_lexer *lexer) {
  const upsi_token opening = upsi_peek(*lexer);
  if (!opening.size || (*opening.text != '"' && *opening.text != '<')) return (upsi_token){0};
  const char *start = opening.text + 1;
  const size_t room = lexer->end - start;
  const char *end = memchr(start, *opening.text == '"' ? '"' : '>', room < PATH_MAX ? room : PATH_MAX);
  if (!end) return (upsi_token){0};
  lexer->at = end + 1;
  return (upsi_token){start, (int)(end - start), UPSI_TOKEN_QUOTED};
}

static bool is_file_in(const char *folder, size_t folder_size, upsi_token name, char path[PATH_MAX],
                       struct stat *status) {
  return folder_size < PATH_MAX &&
         snprintf(path, PATH_MAX, "%.*s/%.*s", (int)folder_size, folder, UPSI_SPELL(name)) < PATH_MAX &&
         !stat(path, status) && S_ISREG(status->st_mode);
}

static bool search(const flattener *f, const reader *r, upsi_token name, char path[PATH_MAX],
                   struct stat *status) {
  if (*name.text == '/')
    return is_file_in("", 0, (upsi_token){name.text + 1, name.size - 1, name.kind}, path, status);
  const char *slash = strrchr(r->path, '/');
  if (slash && name.text[-1] == '"' && is_file_in(r->path, slash - r->path, name, path, status)) return true;
  for (size_t at = 0; at < f->folders.size; at += strlen(f->folders.data + at) + 1) {
    const char *folder = f->folders.data[at] ? f->folders.data + at : ".";
    if (is_file_in(folder, strlen(folder), name, path, status)) return true;
  }
  return false;
}

static bool is_standard(upsi_token name) { return upsi_token_in(name, standard_headers); }

// Leaves `path` empty if the name is no file of the user's.
static ups_status look_up(flattener *f, const reader *r, upsi_token name, char path[PATH_MAX],
                          struct stat *status) {
  if (++f->lookups > MAX_LOOKUPS)
    return upsi_refuse(f->error, "the source includes files more than %d times", MAX_LOOKUPS);
  if (!name.size || (name.text[-1] == '<' && is_standard(name)) || !search(f, r, name, path, status))
    *path = 0;
  return UPS_OK;
}

static ups_status read_file(upsi_source_file *file, const char *path, ups_error **error) {
  upsi_text bytes = {0};
  const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  ups_status status;
  if (descriptor >= 0 && upsi_text_read(&bytes, descriptor, UPSI_MAX_SOURCE))
    status = upsi_source_file_init(file, path, bytes.size ? bytes.data : "", bytes.size, error);
  else if (bytes.failed)
    status = upsi_no_memory(error);
  else
    status =
        errno == EFBIG ? refuse_size(error) : upsi_refuse(error, "cannot read %s: %s", path, strerror(errno));
  if (descriptor >= 0) close(descriptor);
  upsi_text_free(&bytes);
  return status;
}

static ups_status load(flattener *f, const char *path, const struct stat *status, header **loaded) {
  for (*loaded = f->headers; *loaded; *loaded = (*loaded)->next)
    if ((*loaded)->device == status->st_dev && (*loaded)->inode == status->st_ino) return UPS_OK;
  if (!(*loaded = malloc(sizeof **loaded))) return upsi_no_memory(f->error);
  **loaded =
      (header){.next = f->headers, .device = status->st_dev, .inode = status->st_ino, .number = f->lookups};
  f->headers = *loaded;
  return read_file(&(*loaded)->file, path, f->error);
}

static ups_status copy_file(flattener *f, reader r, const char *name);

static ups_status expand(flattener *f, const char *path, const struct stat *status) {
  header *h;
  UPSI_TRY(load(f, path, status, &h));
  if (h->is_guarded_off) return UPS_OK;
  if (f->include_depth == UPSI_MAX_DEPTH)
    return upsi_refuse(f->error, "includes nest more than %d deep at %s", UPSI_MAX_DEPTH, path);
  h->is_guarded_off = h->file.once || h->file.guard.size;
  h->branch_depth = f->branch_depth;
  f->include_depth++;
  upsi_print(f->out, "#ifndef ups_once_%zu\n", h->number);
  UPSI_TRY(copy_file(f, (reader){.file = &h->file, .path = path, .number = h->number}, path));
  upsi_print(f->out, "#endif");
  f->include_depth--;
  return UPS_OK;
}

static ups_status include(flattener *f, const reader *r, upsi_lexer rest, char path[PATH_MAX]) {
  const upsi_token name = lex_header_name(&rest);
  struct stat status;
  UPSI_TRY(look_up(f, r, name, path, &status));
  if (*path) return expand(f, path, &status);
  if (!name.size) {
    upsi_print(f->out, "#error an include needs a file name in quotes or angle brackets, not a macro");
  } else if (!is_standard(name)) {
    upsi_print(f->out, "#error cannot find ");
    add_quoted(f->out, name.text, name.size);
    upsi_print(f->out, " in the include folders; the standard headers are %s", standard_headers);
  }
  return UPS_OK;
}

// The compiler would look in folders of its own.
static ups_status answer_has_include(flattener *f, reader *r, upsi_lexer rest, char path[PATH_MAX]) {
  for (upsi_token token; (token = upsi_lex(&rest)).kind;) {
    if (!upsi_token_is(token, "__has_include") || !upsi_token_is(upsi_lex(&rest), "(")) continue;
    const upsi_token name = lex_header_name(&rest);
    struct stat status;
    UPSI_TRY(look_up(f, r, name, path, &status));
    if (!name.size) continue;
    skip(f, r, token.text, rest.at);
    upsi_print(f->out, "(%d", *path || is_standard(name));
  }
  return UPS_OK;
}

static void follow_branch(flattener *f, const reader *r, upsi_branching branching, bool is_first) {
  const bool is_last = branching == UPSI_ENDIF && !upsi_peek(r->lexer).kind;
  if (r->file->guard.size && (is_first || is_last)) return;
  if (branching != UPSI_IF)
    for (header *h = f->headers; h; h = h->next) h->is_guarded_off &= h->branch_depth < f->branch_depth;
  f->branch_depth += (branching == UPSI_IF) - (branching == UPSI_ENDIF);
}

static void follow_undef(flattener *f, upsi_token macro) {
  for (header *h = f->headers; h; h = h->next)
    if (!h->file.once && !upsi_token_compare(h->file.guard, macro)) h->is_guarded_off = false;
}

static ups_status copy_directive(flattener *f, reader *r, upsi_token directive, bool is_first,
                                 char path[PATH_MAX]) {
  upsi_lexer rest;
  const upsi_token name = upsi_lex_directive(directive, &rest);
  const upsi_branching branching = upsi_branching_of(name);
  if (branching) {
    follow_branch(f, r, branching, is_first);
    UPSI_TRY(answer_has_include(f, r, rest, path));
    // A skipped branch takes its #line directives with it.
    if (!r->has_added_lines) return UPS_OK;
    skip(f, r, rest.end, rest.end);
  } else if (upsi_token_in(name, "include include_next import embed") || upsi_is_pragma_once(directive)) {
    skip(f, r, directive.text, rest.end);
    r->has_added_lines = true;
    if (upsi_token_is(name, "include"))
      UPSI_TRY(include(f, r, rest, path));
    else if (upsi_token_is(name, "pragma"))
      upsi_print(f->out, "#define ups_once_%zu", r->number);
    else
      upsi_print(f->out, "#error write include in place of %.*s", UPSI_SPELL(name));
  } else {
    if (upsi_token_is(name, "undef")) follow_undef(f, upsi_lex(&rest));
    return UPS_OK;
  }
  upsi_print(f->out, "\n#line %zu %.*s", r->lexer.line + 1, UPSI_SPELL(r->lexer.file));
  return check_output(f);
}

static ups_status copy_file(flattener *f, reader r, const char *name) {
  // Paths stay off the stack, which may be small and takes one frame per level of includes.
  upsi_text label = {0};
  char *path = malloc(PATH_MAX);
  add_quoted(&label, name, strnlen(name, PATH_MAX));
  ups_status status = path ? upsi_text_status(&label, f->error) : upsi_no_memory(f->error);
  r.lexer = upsi_lexer_new(r.file->text.data, r.file->text.size);
  r.lexer.file = (upsi_token){label.data, (int)label.size, UPSI_TOKEN_QUOTED};
  r.copied = r.lexer.at;
  if (!status) upsi_print(f->out, "#line 1 %s\n", label.data);
  bool is_first = true;
  for (upsi_token token; !status && (token = upsi_lex(&r.lexer)).kind; is_first = false)
    if (token.kind == UPSI_TOKEN_DIRECTIVE) status = copy_directive(f, &r, token, is_first, path);
  if (!status) skip(f, &r, r.lexer.end, r.lexer.end);
  upsi_text_free(&label);
  free(path);
  return status ? status : check_output(f);
}

ups_status upsi_source_flatten(const char *source, const ups_op_options *options, upsi_text *text,
                               upsi_text *compile_flags, ups_error **error) {
  const size_t size = strnlen(source, (size_t)UPSI_MAX_SOURCE + 1);
  if (size > UPSI_MAX_SOURCE) return refuse_size(error);
  const char *name = options->file_name ? options->file_name : "operator.c";
  flattener f = {.out = text, .error = error};
  upsi_source_file file = {0};
  if (options->compile_flags) upsi_print(text, "#line 1 \"compile_flags\"\n");
  ups_status status = upsi_sort_flags(options, text, &f.folders, compile_flags, error);
  if (!status) status = upsi_source_file_init(&file, name, source, size, error);
  if (!status) status = copy_file(&f, (reader){.file = &file, .path = ""}, name);
  while (f.headers) {
    header *h = f.headers;
    f.headers = h->next;
    upsi_text_free(&h->file.text);
    free(h);
  }
  upsi_text_free(&file.text);
  upsi_text_free(&f.folders);
  return status;
}

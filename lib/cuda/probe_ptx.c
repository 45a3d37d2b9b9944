#include "cuda/probe_ptx.h"
#include <stdint.h>
#include <string.h>

static size_t size_of(upsi_span span) { return (size_t)(span.end - span.at); }

static bool starts(upsi_span span, const char *text) {
  return size_of(span) >= strlen(text) && !memcmp(span.at, text, strlen(text));
}

static bool is(upsi_span span, const char *text) {
  return size_of(span) == strlen(text) && starts(span, text);
}
static bool has(upsi_span span, const char *text) {
  return memmem(span.at, size_of(span), text, strlen(text));
}

static bool same(upsi_span a, upsi_span b) {
  return size_of(a) == size_of(b) && !memcmp(a.at, b.at, size_of(a));
}

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static bool is_in_word(char c) {
  return is_digit(c) || ((c | ' ') >= 'a' && (c | ' ') <= 'z') || (c && strchr("_$%.:", c));
}

static void skip_past(upsi_span *text, size_t opening, const char *closing) {
  const char *found = memmem(text->at + opening, size_of(*text) - opening, closing, strlen(closing));
  text->at = found ? found + strlen(closing) : text->end;
}

// Takes a word such as "ld.param.u64" or "%rd1", a string, or one other character. Empty at the end.
static upsi_span next(upsi_span *text) {
  while (text->at < text->end) {
    if (starts(*text, "//"))
      skip_past(text, 2, "\n");
    else if (starts(*text, "/*"))
      skip_past(text, 2, "*/");
    else if ((unsigned char)*text->at <= ' ')
      text->at++;
    else
      break;
  }
  const char *start = text->at;
  if (starts(*text, "\""))
    skip_past(text, 1, "\"");
  else if (text->at < text->end && is_in_word(*text->at++))
    while (text->at < text->end && is_in_word(*text->at)) text->at++;
  return (upsi_span){start, text->at};
}

static upsi_span peek(upsi_span text) { return next(&text); }

// Takes a bracketed group if one comes next.
static upsi_span take_group(upsi_span *text, const char *opening, const char *closing) {
  const upsi_span first = peek(*text);
  if (!is(first, opening)) return (upsi_span){text->at, text->at};
  size_t depth = 0;
  do {
    const upsi_span token = next(text);
    depth += is(token, opening);
    depth -= is(token, closing);
  } while (depth && text->at < text->end);
  return (upsi_span){first.at, text->at};
}

// Takes the next declaration or definition of `name`.
static bool next_function(upsi_span *text, const char *name, upsi_ptx_function *function) {
  while (text->at < text->end) {
    if (!is(next(text), ".func")) continue;
    function->result = take_group(text, "(", ")");
    if (!is(next(text), name)) continue;
    function->parameters = take_group(text, "(", ")");
    function->body = take_group(text, "{", "}");
    return true;
  }
  return false;
}

bool upsi_ptx_find(upsi_span text, const char *name, upsi_ptx_function *function) {
  while (next_function(&text, name, function))
    if (size_of(function->body)) return true;
  return false;
}

// The number that is all of `word`, or 0.
static size_t number(upsi_span word) {
  size_t value = 0;
  for (const char *at = word.at; at < word.end; at++) {
    if (!is_digit(*at) || size_of(word) > 9) return 0;
    value = value * 10 + (size_t)(*at - '0');
  }
  return value;
}

// The bytes that a word such as ".b32" or "ld.v2.f64" ends by naming, or 0.
static size_t width(upsi_span word) {
  const char *dot = memrchr(word.at, '.', size_of(word));
  if (!dot || word.end - dot < 3 || !strchr("bsuf", dot[1])) return 0;
  const size_t lanes = has(word, ".v2.") ? 2 : has(word, ".v4.") ? 4 : has(word, ".v8.") ? 8 : 1;
  return lanes * number((upsi_span){dot + 2, word.end}) / 8;
}

bool upsi_ptx_next_parameter(upsi_span *list, upsi_ptx_parameter *parameter) {
  *parameter = (upsi_ptx_parameter){{list->at, list->at}, 0};
  size_t length = 1;
  for (upsi_span token; size_of(token = next(list)) && !is(token, ",");) {
    if (is(token, "["))
      length *= number(next(list));
    else if (is(token, ".v2") || is(token, ".v4"))
      length *= is(token, ".v2") ? 2 : 4;
    else if (width(token))
      parameter->size = width(token);
    else if (is_in_word(*token.at) && *token.at != '.' && !is_digit(*token.at))
      parameter->name = token;
  }
  parameter->size *= length;
  return size_of(parameter->name);
}

typedef struct instruction {
  upsi_span whole, opcode, operands;
  bool is_guarded;
} instruction;

static bool next_instruction(upsi_span *body, instruction *found) {
  upsi_span token = next(body);
  for (; size_of(token) && (is(token, "{") || is(token, "}") || is(token, ".loc") || token.end[-1] == ':');
       token = next(body))
    if (is(token, ".loc")) skip_past(body, 0, "\n"); // it has no semicolon
  found->whole.at = token.at;
  found->is_guarded = is(token, "@");
  if (found->is_guarded) {
    if (is(next(body), "!")) next(body);
    token = next(body);
  }
  found->opcode = token;
  found->operands.at = body->at;
  while (size_of(token) && !is(token, ";")) token = next(body);
  found->operands.end = found->whole.end = body->at;
  return size_of(found->opcode);
}

enum { MOST_ALIASES = 8 };

// A parameter and the registers that hold copies of it.
typedef struct aliases {
  upsi_span names[MOST_ALIASES];
  size_t count;
} aliases;

static size_t mentions(upsi_span text, const aliases *pointer) {
  size_t count = 0;
  for (upsi_span token; size_of(token = next(&text));)
    for (size_t i = 0; i < pointer->count; i++) count += same(token, pointer->names[i]);
  return count;
}

// The end of the bytes that a load or a store at [pointer] or [pointer+number] touches; else 0.
static size_t access_end(const instruction *step, const aliases *pointer) {
  if ((!starts(step->opcode, "ld.") && !starts(step->opcode, "st.")) || has(step->opcode, ".param")) return 0;
  upsi_span rest = step->operands;
  skip_past(&rest, 0, "[");
  if (!mentions(next(&rest), pointer) || !width(step->opcode)) return 0;
  if (is(peek(rest), "]")) return width(step->opcode);
  const bool adds = is(next(&rest), "+");
  const upsi_span offset = next(&rest);
  return adds && (number(offset) || is(offset, "0")) ? number(offset) + width(step->opcode) : 0;
}

// Whether the instruction's first operand, a register, becomes the same pointer as its second.
static bool copies(const instruction *step, const aliases *pointer) {
  const upsi_span opcode = step->opcode, target = peek(step->operands);
  return (starts(opcode, "ld.param.") || starts(opcode, "cvta.to.global.") || starts(opcode, "mov.")) &&
         width(opcode) == sizeof(uint64_t) && is_in_word(*target.at) && !mentions(target, pointer) &&
         !has(step->operands, "+");
}

upsi_ptx_use upsi_ptx_follow(upsi_span body, upsi_span parameter) {
  upsi_ptx_use use = {0};
  aliases pointer = {{parameter}, 1};
  bool has_branched = false;
  for (instruction step; use.written != SIZE_MAX && next_instruction(&body, &step);) {
    if (is(step.opcode, "trap")) use.written = SIZE_MAX; // it need not give a result
    has_branched |= starts(step.opcode, "br") || starts(step.opcode, "ret") || is(step.opcode, "exit");
    const bool is_certain = !has_branched && !step.is_guarded;
    const size_t count = mentions(step.operands, &pointer);
    if (!count) continue;
    const size_t end = count == 1 ? access_end(&step, &pointer) : 0;
    use.is_float |= is(step.opcode, "ld.param.f64");
    if (end) {
      if (is_certain && end > use.reached) use.reached = end;
      if (starts(step.opcode, "st.") && end > use.written) use.written = end;
    } else if (is_certain && pointer.count < MOST_ALIASES && copies(&step, &pointer)) {
      pointer.names[pointer.count++] = peek(step.operands);
    } else {
      use.written = SIZE_MAX;
    }
  }
  return use;
}

// Keeps the line breaks, for the linker's messages.
static void blank(char *text, upsi_span span) {
  for (char *at = text + (span.at - text); at < span.end; at++)
    if (*at != '\n') *at = ' ';
}

void upsi_ptx_drop_result(char *text, size_t size, const char *name) {
  upsi_span rest = {text, text + size};
  for (upsi_ptx_function function; next_function(&rest, name, &function);) {
    upsi_span list = function.result;
    upsi_ptx_parameter result;
    if (!upsi_ptx_next_parameter(&list, &result)) continue;
    for (instruction step; next_instruction(&function.body, &step);)
      if (mentions(step.operands, &(aliases){{result.name}, 1})) blank(text, step.whole);
    blank(text, function.result);
  }
}

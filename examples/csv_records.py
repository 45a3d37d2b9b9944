"""Finds the records of CSV text, where a line feed inside quotes does not end one.

Each byte is a map from the parser's state to its next state. Composing maps is associative, so a scan gives
the state after every byte.
"""

from typing import Any

import numpy as np
import upsweep as us
from upsweep.iterators import counting, output_transform, transform

from place import get, put

RECORD, FIELD, PLAIN, QUOTED = range(4)  # at the start of a record or of a field, or inside a field
TABLE = np.full((256, 4), (PLAIN, PLAIN, PLAIN, QUOTED), np.uint8)
TABLE[ord(",")] = FIELD, FIELD, FIELD, QUOTED
TABLE[ord("\n")] = RECORD, RECORD, RECORD, QUOTED
TABLE[ord('"')] = QUOTED, QUOTED, PLAIN, FIELD

MAP = np.dtype([("next", np.uint8, 4)])
SOURCE = """
#include <stdint.h>
#include <string.h>
typedef struct { uint8_t next[4]; } map;

map look_up(const uint32_t *const *table, uint8_t byte) {
  const uint32_t row = (*table)[byte];
  map found;
  memcpy(&found, &row, sizeof row);
  return found;
}
map compose(map first, map then) {
  uint32_t next; // a shift keeps it in a register, where an index would not
  memcpy(&next, &then, sizeof next);
  for (int i = 0; i < 4; i++) first.next[i] = next >> 8 * first.next[i];
  return first;
}
int ends_record(map so_far) { return so_far.next[0] == 0; }
"""
LOOK_UP, COMPOSE, ENDS_RECORD = (us.Op.from_source(SOURCE, f) for f in ("look_up", "compose", "ends_record"))


def record_lengths(text: Any, table: Any, count: Any) -> Any:
    """The bytes in each record that a line feed ends. `count` receives their number, so nothing waits."""
    maps = transform(text, us.Op(LOOK_UP, state=table), MAP)
    is_end = us.scan(maps, COMPOSE, out=output_transform(None, ENDS_RECORD, result=bool))
    offset = np.int32 if text.shape[0] < 2**31 else np.int64
    ends = us.select(counting(1, offset), is_end, count=count)
    return us.adjacent_difference(ends, length=count, out=ends)


if __name__ == "__main__":
    text = put(list(b'name,note\nAda,"two\nlines"\n5" disk,"a ""quote"""\n'), np.uint8)
    count = put([0], np.int64)
    lengths = record_lengths(text, put(TABLE, np.uint8), count)
    print(get(lengths)[: get(count)[0]].tolist())

// Streams and graph capture, for the other parts of the driver. The driver's lock is held.
#ifndef EMULATOR_STREAM_H
#define EMULATOR_STREAM_H
#include "driver.h"
#include <vector>

namespace emulator {

using Work = std::function<void()>;

struct Graph {
  std::vector<Work> nodes;
  bool allocates = false;
};

// Every piece of work for a stream passes through here. It is captured, or queued behind a host function, or
// else runs at once.
Result submit(void *stream, const Work &work);
// What the stream is capturing into, if anything.
Graph *capturing_graph(void *stream);
// Runs the queued work of every stream.
void finish_all_work();
// Fails, and spoils the captures concerned, if any forbids this thread the calls that are unsafe during one.
Result check_unsafe_call();

// Takes over a finished capture, and returns its handle.
void *add_graph(const Graph &graph);

} // namespace emulator
#endif

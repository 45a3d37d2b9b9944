// Graphs and their instances.
#include "stream.h"
#include <memory>

using namespace emulator;

namespace {

// A graph's handle holds one reference to it, and each instance another.
using Reference = std::shared_ptr<const Graph>;
Handles<Reference> graphs, instances;

} // namespace

void *emulator::add_graph(const Graph &graph) { return graphs.add(std::make_shared<Graph>(graph)); }

int cuGraphDestroy(void *graph) {
  return releasing_call(Needs::init, [&] { return graphs.destroy(graph); });
}

int cuGraphInstantiateWithFlags(void **instance, void *handle, unsigned long long) {
  return driver_call(Needs::context, [&] {
    const Reference *graph = graphs.find(handle);
    if (!graph) return INVALID_VALUE;
    if ((*graph)->allocates && graph->use_count() > 1) return NOT_SUPPORTED;
    return answer(instance, instances.add(*graph));
  });
}

int cuGraphLaunch(void *handle, void *stream) {
  return driver_call(Needs::context, [&] {
    const Reference *instance = instances.find(handle);
    if (!instance) return INVALID_VALUE;
    return submit(stream, [graph = *instance] {
      for (const Work &node : graph->nodes) node();
    });
  });
}

int cuGraphExecDestroy(void *instance) {
  return releasing_call(Needs::init, [&] { return instances.destroy(instance); });
}

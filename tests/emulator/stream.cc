// Streams, and the rules of graph capture as cuda.h and the programming guide give them.
#include "stream.h"
#include <algorithm>
#include <list>
#include <optional>
#include <thread>

using namespace emulator;

namespace {

using StreamId = unsigned long long;

struct Capture {
  int mode;
  std::thread::id thread;
  bool is_spoilt;
  Graph graph;
};

struct Stream {
  StreamId id;
  bool is_blocking;
  std::optional<Capture> capture;
};

struct Queued {
  StreamId stream;
  Work work;
};

Handles<Stream> streams;
Stream legacy{1, true, {}};
StreamId last_stream_id = legacy.id;
std::set<Stream *> capturing;
// Work stays here, also after its stream is destroyed, until something waits for it.
std::list<Queued> backlog;
thread_local int thread_mode = CAPTURE_GLOBAL;

Stream *find_stream(void *handle) {
  thread_local Stream per_thread{++last_stream_id, true, {}};
  if (handle == STREAM_PER_THREAD) return &per_thread;
  return reinterpret_cast<uintptr_t>(handle) <= 1 ? &legacy : streams.find(handle);
}

Result stream_call(void *handle, const std::function<Result(Stream &)> &body) {
  return driver_call(Needs::context, [&] {
    Stream *stream = find_stream(handle);
    return stream ? body(*stream) : INVALID_HANDLE;
  });
}

// Gives `result` if there is any capture to spoil.
Result spoil_captures(Result result, const std::function<bool(const Stream &)> &is_concerned) {
  bool any = false;
  for (Stream *stream : capturing)
    if (is_concerned(*stream)) any = stream->capture->is_spoilt = true;
  return any ? result : SUCCESS;
}

bool is_blocking(const Stream &stream) { return stream.is_blocking; }

// For a use of the stream that cannot be captured.
Result use_directly(const Stream &stream) {
  if (&stream == &legacy) return spoil_captures(CAPTURE_IMPLICIT, is_blocking);
  return spoil_captures(CAPTURE_UNSUPPORTED, [&](const Stream &other) { return &other == &stream; });
}

Result enqueue(Stream &stream, const Work &work, bool is_slow) {
  if (stream.capture) {
    stream.capture->graph.nodes.push_back(work);
    return stream.capture->is_spoilt ? CAPTURE_INVALIDATED : SUCCESS;
  }
  if (const Result result = use_directly(stream)) return result;
  if (is_slow || std::ranges::count(backlog, stream.id, &Queued::stream))
    backlog.push_back({stream.id, work});
  else
    work();
  return SUCCESS;
}

} // namespace

Result emulator::submit(void *handle, const Work &work) {
  Stream *stream = find_stream(handle);
  return stream ? enqueue(*stream, work, false) : INVALID_HANDLE;
}

Graph *emulator::capturing_graph(void *handle) {
  Stream *stream = find_stream(handle);
  return stream && stream->capture ? &stream->capture->graph : nullptr;
}

void emulator::finish_all_work() {
  for (; !backlog.empty(); backlog.pop_front()) backlog.front().work();
}

Result emulator::check_unsafe_call() {
  return spoil_captures(CAPTURE_UNSUPPORTED, [](const Stream &stream) {
    const Capture &capture = *stream.capture;
    if (capture.thread == std::this_thread::get_id())
      return thread_mode != CAPTURE_RELAXED && capture.mode != CAPTURE_RELAXED;
    return thread_mode == CAPTURE_GLOBAL && capture.mode == CAPTURE_GLOBAL;
  });
}

int cuStreamCreate(void **stream, unsigned flags) {
  return driver_call(Needs::context, [&] {
    return answer(stream, streams.add({++last_stream_id, flags == STREAM_BLOCKING, {}}));
  });
}

int cuStreamDestroy_v2(void *stream) {
  return releasing_call(Needs::context, [&] {
    capturing.erase(streams.find(stream));
    return streams.destroy(stream);
  });
}

int cuStreamSynchronize(void *handle) {
  return stream_call(handle, [](Stream &stream) {
    if (const Result result = use_directly(stream)) return result;
    if (const Result result = check_unsafe_call()) return result;
    for (const Queued &queued : backlog)
      if (queued.stream == stream.id) queued.work();
    backlog.remove_if([&](const Queued &queued) { return queued.stream == stream.id; });
    return SUCCESS;
  });
}

// No mode makes this safe during a capture.
int cuCtxSynchronize() {
  return driver_call(Needs::context, [] {
    const Result result = spoil_captures(CAPTURE_UNSUPPORTED, [](const Stream &) { return true; });
    if (!result) finish_all_work();
    return result;
  });
}

int cuStreamGetId(void *handle, unsigned long long *id) {
  return stream_call(handle, [&](Stream &stream) {
    const Result result = use_directly(stream);
    return result ? result : answer(id, stream.id);
  });
}

int cuLaunchHostFunc(void *handle, void (*function)(void *), void *data) {
  return stream_call(handle, [&](Stream &stream) {
    return enqueue(
        stream, [=] { function(data); }, true);
  });
}

int cuStreamIsCapturing(void *handle, int *status) {
  return stream_call(handle, [&](Stream &stream) {
    if (&stream == &legacy && std::ranges::any_of(capturing, &Stream::is_blocking)) return CAPTURE_IMPLICIT;
    return answer(status, stream.capture ? 1 + stream.capture->is_spoilt : 0);
  });
}

int cuStreamBeginCapture_v2(void *handle, int mode) {
  return stream_call(handle, [&](Stream &stream) {
    if (&stream == &legacy) return CAPTURE_UNSUPPORTED;
    if (stream.capture) return ILLEGAL_STATE;
    stream.capture = Capture{mode, std::this_thread::get_id(), false, {}};
    capturing.insert(&stream);
    return SUCCESS;
  });
}

int cuStreamEndCapture(void *handle, void **graph) {
  return stream_call(handle, [&](Stream &stream) {
    if (!stream.capture) return ILLEGAL_STATE;
    const Capture capture = *stream.capture;
    if (capture.mode != CAPTURE_RELAXED && capture.thread != std::this_thread::get_id())
      return CAPTURE_WRONG_THREAD;
    stream.capture.reset();
    capturing.erase(&stream);
    *graph = capture.is_spoilt ? nullptr : add_graph(capture.graph);
    return capture.is_spoilt ? CAPTURE_INVALIDATED : SUCCESS;
  });
}

int cuThreadExchangeStreamCaptureMode(int *mode) {
  const auto call = *mode == CAPTURE_RELAXED ? driver_call : releasing_call;
  return call(Needs::init, [&] {
    std::swap(*mode, thread_mode);
    return SUCCESS;
  });
}

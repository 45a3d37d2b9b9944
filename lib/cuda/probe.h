// Finds compiled operators that do not fit their use. nvJitLink joins them without a word, and the kernel
// then computes garbage. PTX shows its functions as it is. LTO-IR does not, so it is also linked, into PTX,
// with a probe: a kernel that takes each operator's address and so keeps it whole.
#ifndef UPSI_PROBE_H
#define UPSI_PROBE_H
#include "backend.h"

// Stays empty if the unit needs no probe.
void upsi_probe_write(const upsi_unit *unit, upsi_text *source);

// An image that is still to be linked carries the probe's LTO-IR, so that linking needs no NVRTC.
void upsi_probe_attach(upsi_text *image, const upsi_text *probe);
ups_status upsi_probe_detach(const upsi_text *image, ups_bytes *kernel, ups_bytes *probe, ups_error **error);

// `linked` is the probe's PTX, and may be empty.
ups_status upsi_probe_check(const upsi_unit *unit, const upsi_text *linked, ups_error **error);

// Whether the kernel declares the operator as returning a value.
static inline bool upsi_signature_returns(const upsi_signature *call) {
  return call->result && call->op->convention == UPS_BY_VALUE;
}
#endif

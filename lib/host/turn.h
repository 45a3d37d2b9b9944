// The steps of a scan or partition that must happen in order.
#ifndef UPSI_TURN_H
#define UPSI_TURN_H
#include "../../ops/host/launch.h"

// Waits until `index` turns have ended. What those wrote is then visible.
void upsi_turn_take(ups_turn *turn, uint64_t index);
void upsi_turn_end(ups_turn *turn);
#endif

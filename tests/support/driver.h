// The driver as an application sees it, on the gpu and emulator tiers.
#ifndef TEST_DRIVER_H
#define TEST_DRIVER_H
#include "backend.h"
#include "driver_calls.h"

#define DRIVER_MEMBER(member, symbol, parameters) int(*member) parameters;
extern struct test_driver {
  UPSI_DRIVER_FUNCTIONS(DRIVER_MEMBER)
  TEST_DRIVER_FUNCTIONS(DRIVER_MEMBER)
} driver;
#undef DRIVER_MEMBER
extern void *primary_context;

bool has_driver(void);
// After suite_begin. Fills `driver`, and makes the primary context current until suite_end.
void driver_begin(void);
void *driver_symbol(const char *name);

// Fails the current test if a call of the driver's failed.
bool driver_succeeded(int result, const char *call);
#define CU(call) driver_succeeded(driver.call, #call)

// A stream that does not synchronise with the legacy one. These two do nothing where there is no driver.
void *stream_new(void);
void stream_free(void *stream);

// Holds the stream's later work back until let_go, or for at most that long. One hold at a time.
void hold(void *stream, unsigned milliseconds);
// Whether the stream was still held.
bool let_go(void);
#endif

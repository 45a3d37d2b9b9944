// The scan and reduce loops handle an axis themselves, under UPS_HOST_AXIS.
#if UPS_HAS_OUTPUT
#include "host/scan.c"
#else
#include "host/reduce.c"
#endif

// The ready-made operators of ops/stock.
#ifndef UPSI_STOCK_H
#define UPSI_STOCK_H
#include "error.h"

// Makes the operator with a name such as "affine_f32". An unknown name is no error, and gives NULL.
ups_status upsi_stock_new(const char *name, ups_op **op, ups_error **error);
#endif

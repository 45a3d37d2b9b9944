// The step h = a * h + b. Scanning the steps leaves h in `b`, for a start of 0.
typedef struct {
  T a, b;
} step;

step affine(step earlier, step later) { return (step){earlier.a * later.a, earlier.b * later.a + later.b}; }

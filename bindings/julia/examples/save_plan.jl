# Saves a plan for sm_90, with no GPU. bindings/rust/upsweep/examples/run_saved.rs runs and checks it.
# Usage: julia --project=bindings/julia bindings/julia/examples/save_plan.jl FILE
using Upsweep

"The map `h = (a * h + b) % modulus`."
struct Step
    a::UInt32
    b::UInt32
end

compose = Upsweep.c_source("""
    #include <stdint.h>
    typedef struct { uint32_t a, b; } step;
    step compose(const uint32_t *modulus, step x, step y) {
      return (step){x.a * y.a % *modulus, (x.b * y.a + y.b) % *modulus};
    }""", "compose"; state=UInt32(1))

write(only(ARGS), Plan(scan!, compose, Step[], Step[]; context=Context("sm_90")))

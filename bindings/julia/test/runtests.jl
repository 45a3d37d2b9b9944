# UPSWEEP_TEST_TARGET=cuda runs the tests for a GPU in place of those for the CPU alone.
using Dates, Libdl, Random, Test, Upsweep
const U = Upsweep

const context = Context(get(ENV, "UPSWEEP_TEST_TARGET", "host"))
const on_host = context.target == "host"
"The repository, unless the package was installed without it."
const root = normpath(@__DIR__, "../../..")

place(array) = on_host ? copy(array) : DeviceArray(context, array)

"Several tiles, and part of one."
const numbers = Int32[(i * i * 2654435761 >> 11) % 201 - 100 for i in 1:30011]

"The map `h = a * h + b`. Composing is not commutative, and the struct has padding."
struct Step
    a::UInt8
    b::UInt32
end
compose(x::Step, y::Step) = Step(x.a * y.a, (x.b * y.a + y.b) % 256)
const steps = [Step(x % UInt8 | 1, abs(x)) for x in numbers]
const compose_in_c = U.c_source("""
    #include <stdint.h>
    typedef struct { uint8_t a; uint32_t b; } step;
    step compose(step x, step y) { return (step){(uint8_t)(x.a * y.a), (x.b * y.a + y.b) % 256}; }""", "compose")

"Equal in type as well as in value."
same(a, b) = typeof(a) == typeof(b) && isequal(a, b)

const host_only = isfile(root, "include/upsweep.h") ? ["header", "manual"] : String[]
const examples = isdir(root, "examples") ? ["examples"] : String[]
const files = ["algorithms"; "sequences"; "plans"; examples;
               on_host ? ["like_base"; "seeded"; "functions"; "refusals"; host_only] : "gpu"]

@testset "Upsweep on $(context.target)" begin
    @testset "$file" for file in files
        include("$file.jl")
    end
    (; cumulative_passes, cumulative_fails, cumulative_errors) = Test.get_test_counts(Test.get_testset())
    println("$cumulative_passes passed, $(cumulative_fails + cumulative_errors) failed")
end

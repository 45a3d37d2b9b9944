# Times a prefix sum on the CPU through this package, through the C call, and with Base.
# Usage: julia --project=bindings/julia bindings/julia/examples/bench.jl
using Upsweep
using Upsweep: C

const LARGE = 1 << 24

seconds_per_call(case::F, calls) where {F} = @elapsed(for _ in 1:calls; case(); end) / calls

"The least time of each case. They take turns, so that other load falls on all alike."
function best_times(cases, calls)
    rounds = [map(case -> seconds_per_call(case, calls), cases) for _ in 1:40]
    return map(min, rounds...)
end

function against_c(n, calls)
    x, y = ones(Int32, n), zeros(Int32, n)
    plan = Plan(scan!, +, y, x)
    args = [C.ups_arg(pointer(array), sizeof(array)) for array in (x, y)]
    c() = @ccall C.library.ups_plan_run(plan.handle::C.P, n::UInt64, args::C.P, 2::Csize_t,
                                        C_NULL::C.P, C_NULL::C.P)::Int32
    @assert c() == 0 && y[end] == n
    times = best_times((; c, scan! =() -> scan!(+, y, x), plan=() -> plan(n, x, y)), calls)
    for (name, time) in pairs(times)
        percent = round(100 * (time / times.c - 1); digits=1)
        println("$n items, $name: $(round(time * 1e6; digits=3)) us ($percent% over C)")
    end
end

function against_base(::Type{T}, c_type) where {T}
    x, y = rand(T, LARGE), zeros(T, LARGE)
    add = Upsweep.c_source("$c_type add($c_type a, $c_type b) { return a + b; }", "add")
    cases = (accumulate! =() -> accumulate!(+, y, x), builtin=() -> scan!(+, y, x), c_source=() -> scan!(add, y, x),
             julia_function=() -> scan!((a, b) -> a + b, y, x))
    for (name, time) in pairs(best_times(cases, 1))
        println("$LARGE $T, $name: $(round(time * 1e3; digits=2)) ms")
    end
end

against_c(16, 1000)
against_c(LARGE, 1)
against_base(UInt32, "unsigned")
against_base(Float64, "double")

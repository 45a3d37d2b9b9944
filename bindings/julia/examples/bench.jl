# Times every algorithm on the CPU through this package and through the C call, and prefix sums beside Base.
# Usage: julia --project=bindings/julia bindings/julia/examples/bench.jl [least bytes of a large input] [seed]

# With an empty cache, the time to build a plan is that of compiling it.
ENV["UPSWEEP_CACHE_DIR"] = mktempdir()
using Printf, Random, Upsweep
using Upsweep: C

const SMALL, LARGE = 16, 1 << 24
# The most that the package may add: microseconds to a small run, and percent to a large one.
const TARGETS = (small=(1, "us"), large=(3, "%"))

struct Wide{N}
    words::NTuple{N,UInt64}
end

"The same memory with a column of words for each item, so that Base can check items of any width."
function words(x::AbstractVector{T}) where {T}
    W = T <: Wide ? UInt64 : T
    return unsafe_wrap(Array, Ptr{W}(pointer(x)), (sizeof(T) ÷ sizeof(W), length(x)))
end

"The outputs, and a row for each case: its name, function, arguments, keywords and check."
function cases(::Type{T}, dims) where {T}
    n, offset = prod(dims), rand(1:2:15)
    x, y, rest = view(Vector{T}(undef, offset + n), offset+1:offset+n), Vector{T}(undef, n), Vector{T}(undef, n)
    X, Y, mask, counts = rand!(words(x)), words(y), rand(Bool, n), [0]
    add, sub = T <: Wide ? map(Upsweep.named, ("add", "sub")) : (+, -)
    sums(A, (_, count, outer)=(1, n, 1)) = reshape(accumulate(+, reshape(A, :, count, outer); dims=2), :, n)
    selected() = Y[:, 1:counts[1]] == X[:, mask]
    return (Y, words(rest), counts), Any[
        ("scan", scan!, (add, y, x), (;), () -> Y == sums(X)),
        ("axis scan", scan!, (add, reshape(y, dims), reshape(x, dims)), (; dims=2), () -> Y == sums(X, dims)),
        ("reduce", Upsweep.reduce!, (add, view(y, 1:1), x), (;), () -> Y[:, 1] == sums(X)[:, n]),
        ("select", select!, (mask, y, x), (; counts), selected),
        ("partition", partition!, (mask, (y, rest), x), (; counts),
         () -> selected() && words(rest)[:, 1:n-counts[1]] == X[:, map(!, mask)]),
        ("difference", adjacent_difference!, (sub, y, x), (;), () -> sums(Y) == X),
        ("transform", Upsweep.transform!, (add, y, x, x), (;), () -> Y == X + X),
        ("nested scan", scan!, (add, y, Upsweep.mapped(add, x, Iterators.reverse(x))), (;),
         () -> Y == sums(X + X[:, n:-1:1])),
    ]
end

seconds_per_call(case::F, calls) where {F} = @elapsed(for _ in 1:calls; case(); end) / calls

# Where the stack lies can move a run on wide items by 10%. The addition rules out a tail call.
@noinline function at_depth(depth, @nospecialize(case), calls)
    return depth == 0 ? seconds_per_call(case, calls)::Float64 : at_depth(depth - 1, case, calls) + 0.0
end

"Seconds per call, for each case in each round. They take turns, so that other load falls on all alike."
function times(cases::Vector, calls, seconds)
    foreach(case -> seconds_per_call(case, 1), cases)
    rounds, deadline = [Float64[] for _ in cases], time() + seconds
    # A fixed order could fall in step with the scheduler. This generator leaves the seeded sizes alone.
    order = Xoshiro(0)
    while length(rounds[1]) < 3 || time() < deadline
        for i in randperm(order, length(cases))
            push!(rounds[i], at_depth(rand(order, 0:255), cases[i], calls))
        end
    end
    return rounds
end

median(values) = partialsort(values, cld(length(values), 2))

"The microseconds of the first case, and the gap to each other one in the unit of its target."
function compare(cases, small, seconds)
    c, others... = times(cases, small ? 200 : 1, seconds)
    # Neighbours in time meet the same load, so a gap is taken round by round.
    return median(c) * 1e6, [median(map((t, c) -> small ? (t - c) * 1e6 : (t / c - 1) * 100, t, c)) for t in others]
end

"What a `Plan` takes for one of a job's arguments."
slot(value::Ref) = value[] isa Int ? UInt64(value[]) : value[]
slot(region::Upsweep.Region) = unsafe_wrap(Array, pointer(region.owner), length(region.owner))

"The call as C, the function and a `Plan` make it, all on the plan that the function keeps; and its build time."
function contenders(f!::F, arguments, keywords) where {F}
    context, job = Upsweep.default_host(), Upsweep.job(f!, arguments...; keywords...)
    built = @timed Upsweep.find_plan(context, job.make)
    plan, slots = Plan(built.value, context), map(slot, job.arguments)
    args = C.ups_arg[Upsweep.raw_argument(argument, context) for argument in job.arguments]
    # The last two keep alive what the first points to.
    calls = Any[raw_call(plan.handle.address, job.count, args), () -> f!(arguments...; keywords...),
                () -> plan(job.count, slots...)]
    return calls, built.time - built.compile_time
end

function raw_call(plan, count, args)
    return () -> @assert 0 == @ccall C.library.ups_plan_run(plan::C.P, count::UInt64, args::C.P, length(args)::Csize_t,
                                                            C_NULL::C.P, C_NULL::C.P)::Int32
end

"Prints a table, and adds each case's gaps to `gaps`."
function against_c(gaps, @nospecialize(T), bytes)
    least = cld(bytes, 15 * sizeof(T))
    large = (5, rand(least:2least-1) | 1, 3)
    @printf("\n%-22s |%29d |%29d\n", "$(sizeof(T))-byte items", SMALL, prod(large))
    println("              build ms |      C us   f! +us  Plan +us |      C us    f! +%   Plan +%")
    sizes = (small=cases(T, (2, 4, 2)), large=cases(T, large))
    for row in eachindex(sizes.small[2]), size in keys(sizes)
        (outputs, table), small = sizes[size], size == :small
        name, f!, arguments, keywords, check = table[row]
        calls, build = contenders(f!, arguments, keywords)
        small && @printf("%-14s%8.0f", name, build * 1e3)
        for call in calls
            # An earlier result must not pass for this one.
            foreach(output -> fill!(output, 0), outputs)
            call()
            check() || error("the $size $name is wrong")
        end
        c, found = compare(calls, small, small ? 0.02 : 0.2)
        # Overhead survives a longer look, and noise does not.
        maximum(found) > TARGETS[size][1] && ((c, found) = compare(calls, small, 1.5))
        @printf(" |%10.3f%+9.3f%+10.3f%s", c, found[1], found[2], small ? "" : "\n")
        push!(gaps[size], (maximum(found), "$name of $(sizeof(T))-byte items"))
    end
end

function against_base(::Type{T}, c_type) where {T}
    x, y = rand(T, LARGE), zeros(T, LARGE)
    add = Upsweep.c_source("$c_type add($c_type a, $c_type b) { return a + b; }", "add")
    cases = (accumulate! =() -> accumulate!(+, y, x), builtin=() -> scan!(+, y, x), c_source=() -> scan!(add, y, x),
             julia_function=() -> scan!((a, b) -> a + b, y, x))
    for (name, seconds) in zip(keys(cases), times(Any[cases...], 1, 2.0))
        println("$LARGE $T, $name: $(round(minimum(seconds) * 1e3; digits=2)) ms")
    end
end

bytes = parse(Int, get(ARGS, 1, "4194304"))
Random.seed!(parse(Int, get(ARGS, 2, "1")))
gaps = map(_ -> Tuple{Float64,String}[], TARGETS)
for T in (UInt8, UInt32, Wide{3}, Wide{128})
    against_c(gaps, T, bytes)
end
println()
against_base(UInt32, "unsigned")
against_base(Float64, "double")
for (size, (target, unit)) in pairs(TARGETS)
    gap, name = maximum(gaps[size])
    @printf("Worst %s gap: %+.3f %s in %s, which %s the target of %d %s\n", size, gap, unit, name,
            gap <= target ? "meets" : "MISSES", target, unit)
end

"Work that is ready to run. `make(context)` gives the core's plan, and is its key in the context's table."
struct Job{M,A}
    make::M
    arguments::A
    count::Int
end

"""
`roles` holds a sequence, an operator, a tuple of sequences or `nothing` for fields of the description `Desc`,
in that struct's order, which is the order of the slots.
"""
function Job(constructor::F, ::Type{Desc}, roles::NamedTuple, n, flags; accumulator=nothing, shape=nothing,
             count=nothing, fast_math::Bool=false) where {F,Desc}
    all_roles = (; roles..., count=optional(count))
    makes = map(role -> role isa Tuple ? map(make_of, role) : make_of(role), all_roles)
    all_flags = flags | fast_math * C.UPS_FAST_MATH
    make = context -> new_plan(context, constructor, Desc, makes, accumulator, all_flags)
    parts = concatenate(map(role -> role isa Tuple ? role : (role,), values(all_roles))...)
    return Job(make, (arguments_of(parts...)..., (shape === nothing ? () : (value(shape),))...), n)
end

unwrap(::Val{T}) where {T} = T
unwrap(T) = T
optional(x) = x === nothing ? nothing : sequence(x)

Base.@nospecializeinfer function new_plan(context, @nospecialize(constructor), @nospecialize(Desc),
                                          @nospecialize(makes), @nospecialize(accumulator), flags)
    owners, fields = Any[], Dict{Symbol,Any}(:flags => flags)
    keep(x) = (push!(owners, x); x)
    for (name, make) in pairs(makes)
        if make isa Tuple
            list = keep(Ptr{Cvoid}[address(keep(part())) for part in make])
            fields[name], fields[:input_count] = pointer(list), length(list)
        elseif make !== nothing
            fields[name] = address(keep(make()))
        end
    end
    accumulator === nothing || (fields[:accumulator] = address(keep(describe(unwrap(accumulator)))))
    return GC.@preserve owners new_handle(constructor, C.ups_plan_free, context.handle, Ref(Desc(; fields...)))
end

# Operators made in a loop would fill the table. What it forgets, the core's cache still has.
const MOST_PLANS = 256

function find_plan(context::Context, make)
    known = @lock context.plans get(context.plans[], make, nothing)
    known === nothing || return known
    plan = make(context)::Handle
    @lock context.plans begin
        length(context.plans[]) < MOST_PLANS || empty!(context.plans[])
        context.plans[][make] = plan
    end
    return plan
end

function launch(plan::Handle, context::Context, count, arguments::Tuple, stream)
    options = C.ups_run_options(; stream=stream_address(stream))
    run(bound) = GC.@preserve bound begin
        raw = map(x -> raw_argument(x, context), bound)
        C.ups_plan_run(plan, count, Ref(raw), length(raw), Ref(options))
    end
    calls_julia(arguments) ? with_calls(run, arguments) : run(arguments)
    return nothing
end

context_for(given, arguments) = given === nothing ? find_context(arguments...) : given::Context

function execute(job::Job, given, stream)
    context = context_for(given, job.arguments)
    return launch(find_plan(context, job.make), context, job.count, job.arguments, stream)
end

# How the core calls Julia. Trampolines are compiled for each type of function, and find the function itself
# through a Call. So closures of one type share a plan, whatever they have captured.

"A function that fills a slot, with the `size` of its `ups_arg`. Each run makes its own `Call` from it."
struct Callee{F}
    f::F
    size::Int
end

const Thrown = Base.RefValue{Union{Nothing,Some{Any}}}

mutable struct Call{F}
    # The address of this object. As its first field, it is both a callback's `user` and an operator's state.
    self::Ptr{Call{F}}
    const callee::Callee{F}
    # Shared by the calls of a run, so that none is given the zeros that follow another's exception.
    const thrown::Thrown

    function Call(callee::Callee{F}, thrown) where {F}
        call = new{F}(C_NULL, callee, thrown)
        call.self = pointer_from_objref(call)
        return call
    end
end

raw_argument(call::Call, context) = C.ups_arg(call.self, call.callee.size)

function zeroed(::Type{T}) where {T}
    item = Ref{T}()
    GC.@preserve item Libc.memset(Base.unsafe_convert(Ptr{T}, item), 0, sizeof(T))
    return item[]
end

"An exception must not unwind through the core, so it is kept, and the core finishes on zeros."
@inline function guarded(self::Ptr{Call{F}}, ::Type{R}, arguments...) where {F,R}
    call = unsafe_pointer_to_objref(self)::Call{F}
    if call.thrown[] === nothing
        try
            result = call.callee.f(arguments...)
            return R === Nothing ? nothing : convert(R, result)::R
        catch thrown
            call.thrown[] = Some{Any}(thrown)
        end
    end
    return R === Nothing ? nothing : zeroed(R)
end

function apply_operator(state, pointers::Vararg{Ptr,N}) where {N}
    result = last(pointers)
    unsafe_store!(result, guarded(unsafe_load(state), eltype(result), map(unsafe_load, Base.front(pointers))...))
    return nothing
end

function apply_effect(state, pointers::Vararg{Ptr,N}) where {N}
    return guarded(unsafe_load(state), Nothing, map(unsafe_load, pointers)...)
end

"The address of a by-pointer operator with the result `R` and the tuple type of arguments `A`."
@generated function operator_function(::Type{F}, ::Type{R}, ::Type{A}) where {F,R,A}
    pointers = [Ptr{T} for T in fieldtypes(A)]
    R === Nothing && return :(@cfunction(apply_effect, Cvoid, (Ptr{Ptr{Call{F}}}, $(pointers...))))
    return :(@cfunction(apply_operator, Cvoid, (Ptr{Ptr{Call{F}}}, $(pointers...), Ptr{R})))
end

struct Getter{T,F} end
get_item(user::Ptr{Getter{T,F}}, index) where {T,F} = guarded(Ptr{Call{F}}(user), T, index % Int + 1)
put_item(user, index, item) = guarded(user, Nothing, index % Int + 1, item)

@generated function get_function(::Type{F}, ::Type{T}) where {F,T}
    return :(@cfunction(get_item, $T, (Ptr{Getter{T,F}}, UInt64)))
end

@generated function put_function(::Type{F}, ::Type{T}) where {F,T}
    return :(@cfunction(put_item, Cvoid, (Ptr{Call{F}}, UInt64, $T)))
end

calls_julia(arguments) = any(x -> x isa Callee, arguments)

"Runs `body` on `arguments` with a `Call` for each `Callee`, and then throws what one of those calls threw."
function with_calls(body, arguments)
    thrown = Thrown(nothing)
    bound = map(x -> x isa Callee ? Call(x, thrown) : x, arguments)
    # A function that yields must come back on the same thread, and ^C must not jump over the core's frames.
    task = current_task()
    was_sticky, task.sticky = task.sticky, true
    try
        disable_sigint(() -> body(bound))
    finally
        task.sticky = was_sticky
    end
    thrown[] === nothing || throw(something(thrown[]))
end

# A state-space layer, h[t] = a[t] h[t-1] + b[t], over channel x time x batch.
# Usage: julia state_space.jl [TARGET], where the target is "host", "cuda" or "cuda:N".
using Upsweep

"`start` is the state before the first step, channel x batch. With `Float16` data the work is in `Float32`."
function state_space!(h, a, b, start; reverse=false)
    only_h = zip(Upsweep.discard(Float32), h)
    init = zip(Iterators.repeated(1.0f0), start)
    scan!(Upsweep.named("affine_f32"), only_h, zip(a, b); dims=2, init, reverse)
    return h
end

if abspath(PROGRAM_FILE) == @__FILE__
    context = Context(ARGS...)
    h, a, b = (DeviceArray(context, fill(Float16(x), 1, 4, 1)) for x in (0, 0.5, 1))
    println(vec(Array(state_space!(h, a, b, DeviceArray(context, [10.0f0;;])))))
end

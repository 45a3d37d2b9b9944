"""
Scan, reduce, partition and difference with your own operators, on NVIDIA GPUs and on the CPU.

docs/julia.md is the manual, and upsweep.h the reference for what each algorithm computes.
"""
module Upsweep

export scan, scan!, partition, partition!, select, select!, adjacent_difference, adjacent_difference!
export Context, DeviceArray, Plan, UpsweepError
public reduce, reduce!, transform, transform!, for_each, first_of_runs
public Op, named, c_source, lto_ir, ptx, declared, with_state, link, source, origin
public Sequence, sequence, counting, constant, discard, strided, permuted, mapped, mapped_output
public callback, callback_output, custom

include("raw.jl")
using .C: UpsweepError

include("handles.jl")
include("context.jl")
include("types.jl")
include("device_array.jl")
include("arguments.jl")
include("calls.jl")
include("operators.jl")
include("sequences.jl")
include("conversions.jl")
include("jobs.jl")
include("plans.jl")
include("algorithms.jl")

end

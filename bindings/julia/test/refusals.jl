@test_throws ArgumentError("an exclusive scan needs init, an initial value") scan(+, [1]; exclusive=true)
@test_throws ArgumentError U.reduce(max, Int[])
@test_throws "abacus" Context("abacus")
@test_throws "nothing" U.named("nothing")
@test_throws ArgumentError U.c_source("int f\0", "f")
@test_throws "no state" U.with_state(compose_in_c, 1)
@test_throws "isbits" scan(*, ["a", "b"])
@test_throws "isbits" scan((a, b) -> a > 0 ? a : 0.5, [1, 2])
@test_throws "no method" scan(+, steps)
@test_throws "not an array" scan(+, Set(1))
@test_throws "no length" scan(+, Iterators.repeated(1))
@test_throws "dims" scan(+, [1]; dims=0)
@test_throws "dims must" scan(+, [1 2]; dims=(1, 2))
@test_throws "dims" U.reduce(+, [1 2]; dims=(1, 2))
@test_throws "opaque type by value" scan(+, Int128(1):3)
@test_throws "side" adjacent_difference([1]; side=:up)
@test_throws "integers" U.permuted([1], [1.0])
@test_throws "size" U.counting(1, -1)
@test_throws "outside" scan(+, U.strided([1, 2, 3], (2,), (3,)))
@test_throws "input-only" scan!(+, 1:2, [1, 2])
@test_throws "too short" select!(isodd, [0], [1, 2])
@test_throws InexactError scan(compose_in_c, [1]; init=0.5)
@test_throws DimensionMismatch scan!(+, [0, 0, 0], [1, 2])
@test_throws DimensionMismatch U.reduce!(+, [0, 0], [1, 2])
@test_throws DimensionMismatch scan(+, [1, 2]; heads=[true])
@test_throws DimensionMismatch scan(+, [1, 2]; keys=1:1)
@test_throws "init has 2 items, and needs 3" scan(+, [1 2 3]; dims=1, init=1:2)
@test_throws "init has 2 items, and needs 1" U.reduce(+, [1, 2]; offsets=[1, 2, 3], init=[10, 20])
@test_throws "total has 2 items, and needs 1" scan(+, [1, 2]; total=[0, 0])
@test_throws DimensionMismatch select([true], [1, 2])
@test_throws DimensionMismatch U.transform(+, [1], [1, 2])
@test_throws "no plan for scan(" Plan(scan, +, [1])
@test_throws "no plan for partition!(" partition!(isodd, [0], [1])
@test_throws "Julia function" Plan(scan!, compose, steps, steps)
@test_throws UpsweepError scan(U.named("affine_f32"), steps)
@test_throws UpsweepError DeviceArray{UInt8}(undef, context, typemax(Int))
@test_throws OverflowError DeviceArray{Int}(undef, context, typemax(Int))
@test_throws "only compiles" DeviceArray(Context("sm_90"), [1])

let x = [1, 2, 3]
    @test_throws "overlaps" scan!(+, view(x, 2:3), view(x, 1:2))
    @test x == [1, 2, 3]
end

let x = [1, 2, 3], negated = U.mapped(-, x)
    empty!(x)
    @test_throws "too short" U.reduce(+, negated)
end

let op = U.named("add")
    @test scan(op, [1, 2]) == [1, 3]
    close(op)
    @test_throws "closed" scan(op, [1, 2])
end

@testset "what is dropped is freed" begin
    own = Context("host")
    @noinline litter() = foreach(_ -> DeviceArray(own, [1]), 1:100)
    litter()
    GC.gc()
    @test own.handle.users == 1
end

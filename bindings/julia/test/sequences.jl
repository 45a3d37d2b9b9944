@testset "strided, reversed and permuted" begin
    transposed = U.strided(place(Int16[1 3 5; 2 4 6]), (3, 2), (2, 1))
    y = place(zeros(Int16, 6))
    U.transform!(identity, U.permuted(y, place([2 99; 1 0; 3 6])), Iterators.reverse(transposed))
    @test Array(y) == [4, 6, 2, 0, 0, 1]
end

@testset "an index out of bounds reads zero" begin
    @test Array(U.transform(identity, U.permuted(place(collect(1:300)), place(UInt8[0, 255])))) == [0, 255]
    @test Array(U.transform(identity, U.permuted(10:12, place([0, 1, 3, 4])))) == [0, 10, 12, 0]
end

@testset "zips and maps" begin
    a, b, y = place(getfield.(steps, :a)), place(getfield.(steps, :b)), place(zeros(Float32, length(steps)))
    output = zip(U.discard(UInt8), U.mapped_output(Float32, -, y))
    scan!(compose_in_c, output, zip(a, b); accumulator=Step)
    @test Array(y) == [-Float32(step.b) for step in accumulate(compose, steps)]
    @test U.reduce(+, U.mapped(*, place([1.0, 2, 3]), U.counting(4.0))) == 32
end

@testset "custom" begin
    text = """#include <stdint.h>
              void skip(uint64_t *at, const uint64_t *n) { *at += 8 * *n; }
              void get(uint64_t *at, uint64_t *item) { *item = *at; }
              void put(uint64_t *at, const uint64_t *item) { *(uint64_t *)*at = *item; }"""
    advance, read, write = U.c_source.(text, ("skip", "get", "put"); by_pointer=true)
    y = place(zeros(UInt64, 3))
    scan!(+, U.custom(UInt64, pointer(y), 3; advance, write), U.custom(UInt64, UInt64(1), 3; advance, read); context)
    @test Array(y) == [1, 10, 27]
end

@testset "callbacks" begin
    asked, given, n = Int[], Pair{Int,Step}[], length(steps)
    input = U.callback(i -> (push!(asked, i); steps[i]), Step, n)
    scan!(compose_in_c, U.callback_output((i, step) -> push!(given, i => step), Step, n), input; context)
    @test asked == 1:n
    @test given == collect(pairs(accumulate(compose, steps)))
end

@testset "scan" begin
    x = place(numbers)
    @test same(Array(scan(+, x)), accumulate(+, numbers))
    @test scan!(+, x, x) === x && Array(x) == accumulate(+, numbers)
    @test isempty(scan(+, place(Int32[])))
    @test Array(scan(compose_in_c, place(steps))) == accumulate(compose, steps)

    y, carry = place(zeros(Int, 4)), place([100])
    for _ in 1:2
        scan!(+, y, 1:4; init=carry, total=carry, count=place([3]), exclusive=true, reverse=true)
    end
    @test (Array(y), Array(carry)) == ([111, 109, 106, 0], [112])

    ones = U.constant(1, 5)
    @test Array(scan(+, ones; heads=place(Bool[1, 0, 1, 0, 0]), context)) == [1, 2, 1, 2, 3]
    @test Array(scan(+, ones; keys=place([1.0, 2, 3, 0, 1]), same_key=<, context)) == [1, 2, 3, 1, 2]
end

@testset "dims=$dims" for dims in 1:3
    x = reshape(numbers[1:7*50*9], 7, 50, 9)
    @test same(Array(scan(max, place(x); dims, init=Int32(3))), accumulate(max, x; dims, init=Int32(3)))
    @test same(Array(U.reduce(min, place(x); dims)), minimum(x; dims))
end

@testset "reduce" begin
    @test U.reduce(*, place([1.5, 2, -4])) === -12.0
    @test U.reduce(*, place(Float64[])) === 1.0
    pairs = zip(eachindex(numbers), place(numbers))
    @test U.reduce(U.named("argmax_i32"), pairs) == reverse(findmax(numbers))
    offsets = place([1, 6, 6, length(numbers) + 1])
    @test Array(U.reduce(+, place(numbers); offsets)) == [sum(numbers[1:5]), 0, sum(numbers[6:end])]
end

@testset "partition and select" begin
    below = U.c_source("_Bool below(const int *limit, int x) { return x < *limit; }", "below"; state=Int32(-50))
    within(range) = filter(in(range), numbers)
    x = place(numbers)
    @test Array.(partition(below, U.with_state(below, 20), x)) == within.((-100:-51, -50:19, 20:100))
    @test Array.(partition(place(collect(numbers .> 0)), x)) == within.((1:100, -100:0))
    @test Array(select(U.first_of_runs(place([0, 7, 7, 0, 1])), 10:14)) == [10, 11, 13, 14]
    n = select!(below, x, x)
    @test Array(x)[1:n] == within(-100:-51)

    y, counts = place(zeros(Int, 5)), place([0])
    @test select!(place([0, 7, 7, 0, 1]), y, 10:14; counts, rest_backward=true) === counts
    @test (Array(y), Array(counts)) == ([11, 12, 14, 13, 10], [3])
end

@testset "difference, transform and for-each" begin
    x = place([1, 4, 9, 16])
    @test Array(adjacent_difference(x)) == [1, 3, 5, 7]
    @test Array(adjacent_difference!(-, x, x; side=:right)) == [-3, -5, -7, 16]
    @test Array(U.transform(*, x, 1:4)) == [-3, -10, -21, 64]
    clear = U.c_source("""typedef struct { long *x; } target;
                          void clear(const target *s, long i) { s->x[i - 1] = 0; }""", "clear"; state=(x=pointer(x),))
    U.for_each(clear, 2:3; context)
    @test Array(x) == [-3, 0, 0, 16]
end

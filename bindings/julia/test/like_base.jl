@testset "accumulate($op, $(summary(x)); $keywords)" for (op, x, keywords) in [
    (+, Int8[100, 100, 100], (;)),
    (+, Int8[100, 100, 100], (; init=0)),
    (+, [true, true], (;)),
    (+, [1, 2], (; init=0.5)),
    (*, [1.0im, 2, 1im], (;)),
    (max, [1, NaN, 2], (;)),
    (xor, [true, true, false], (;)),
    (+, Float16[1, 2, 3], (;)),
    (+, [1 2; 3 4], (;)),
    (+, [1 2; 3 4], (; dims=3, init=10)),
    (+, zeros(0, 3), (; dims=2)),
    (+, 5:8, (;)),
    (+, 10:-3:0, (;)),
    (+, [1, 0, 1] .> 0, (;)),
    (+, view(reshape(collect(1:60), 3, 4, 5), 3:-2:1, :, 2:4), (; dims=2)),
    (+, view([1, 2, 3, 4], 2:3), (;)),
    (+, [1 2; 3 4]', (; dims=1)),
    # These have methods of their own, which are not the core's part-by-part ones.
    (max, [(1, 5), (2, 0), (0, 9)], (;)),
    (*, [1 + 2im, 3im, 2], (;)),
    (+, [1 // 2, 1 // 3, 1 // 6], (;)),
    (+, Int128[typemax(Int64), 1, 1], (;)),
    (min, ['b', 'c', 'a'], (;)),
    # The core has no such conversions.
    (+, [typemax(Int64), 1], (; init=Int128(1))),
    (+, [1 // 2, 1 // 4], (; init=0.0)),
]
    @test same(scan(op, x; keywords...), accumulate(op, x; keywords...))
end

@testset "a reshaped view of adjacent items needs no strides" begin
    whole = collect(1:9)
    x = reshape(view(whole, 2:7), 2, 3)
    @test string(Plan(scan!, +, x, x)) == string(Plan(scan!, +, whole, whole))
    scan!(+, x, x; dims=2)
    @test whole == [1, 2, 3, 6, 8, 12, 15, 8, 9]
    @test scan(+, reshape(view(whole, 2:1), 0, 3); dims=2) == zeros(0, 3)
end

@testset "the rest of Base's manners" begin
    @test U.reduce(+, x^2 for x in 1:4) === 30
    @test U.reduce(max, Int[]; init=-1) === -1
    @test U.reduce(+, [1 2; 3 4]; dims=:) === 10
    @test scan(+, [1 2; 3 4]; dims=1, init=[10, 20]) == [11 22; 14 26]
    @test scan(+, [1 2; 3 4]; dims=1, init=(10i for i in 1:2)) == [11 22; 14 26]
    @test select(numbers .> 0, numbers) == filter(>(0), numbers)
    @test U.transform(Step, 0x01:0x02, Iterators.repeated(7)) == [Step(1, 7), Step(2, 7)]
    y = zeros(Int, 5)
    scan!(+, view(y, 5:-2:1), 1:3)
    @test y == [6, 0, 3, 0, 1]
    @test (@inferred scan(+, [1, 2]; init=0.5)) == [1.5, 3.5]
    @test (@inferred U.reduce(+, [1, 2])) == 3
    @test (@inferred partition(isodd, [1, 2])) == ([1], [2])
end

@testset "items keep their meaning in another type" begin
    @test scan!(+, Millisecond.([0, 0]), Second.([1, 2])) == Second.([1, 3])
    @test U.reduce(+, Second.([1, 2]); accumulator=Millisecond, init=[Minute(1)]) === Millisecond(63_000)
    kept = [(0.0, Millisecond(0))]
    @test select!([true], kept, zip(1:1, [Second(2)])) == 1 && kept == [(1, Second(2))]
    @test same(adjacent_difference(>, [1, 2, 3, 1]), [true, true, true, false])
    @test same(adjacent_difference((a, b) -> round(Int, a - b), [0.9, 1.1]), [0, 0])
    @test adjacent_difference!(U.named("less"), trues(3), [1.0, 2, 1]) == [true, false, true]
end

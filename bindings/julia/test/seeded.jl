# Shapes, views and keywords drawn at random, against Base. The types stay few, since each compiles a plan.
seed = parse(UInt, get(ENV, "UPSWEEP_TEST_SEED", "1"))
random = Xoshiro(seed)

function some_range(n)
    range = rand(random, 1:n÷4+1):rand(random, 1:2):n
    return rand(random, Bool) ? range : reverse(range)
end

@testset "seed $seed, round $round" for round in 1:60
    whole = rand(random, Int8, shuffle(random, [rand(random, 0:4), rand(random, 1:9), rand(random, 1:9000)])...)
    dims, init = rand(random, 1:4), rand(random, Int32)
    for x in (whole, view(whole, some_range.(size(whole))...))
        @test same(scan(+, x; dims, init), accumulate(+, x; dims, init))
        @test same(U.reduce(max, x; dims, init), reduce(max, x; dims, init))
        @test U.reduce(xor, x; init) === reduce(xor, x; init)
        @test partition(isodd, x) == (filter(isodd, x), filter(iseven, x))
        @test vec(adjacent_difference(x)) == diff([Int8(0); vec(x)])
    end
    bits = vec(whole) .> 0
    @test select(bits, vec(whole)) == vec(whole)[bits]
    @test accumulate(xor, bits) == scan!(xor, bits, bits)
end

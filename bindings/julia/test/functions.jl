struct Odd
    α::Float16
    unit::Nothing
    pair::@NamedTuple{on::Bool, v::NTuple{3,Float32}}
end

@testset "any isbits item" begin
    @test scan(compose, repeat(steps, 40)) == accumulate(compose, repeat(steps, 40))
    latest(a, b) = b
    for x in ([Odd(i, nothing, (on=isodd(i), v=(i, 2i, 3i))) for i in 1:3],
              [(Float16(i), nothing, (Int8(i), Float16(-i))) for i in 1:3])
        @test same(scan(latest, x), x)
    end
    @test scan((a::Float16, b::Float16) -> a + b, Float16[1, 2, 3]) == [1, 3, 6]
    @test U.transform(nextfloat ∘ first, zip(Float16[1], 1:1)) == [nextfloat(Float16(1))]

    add = U.c_source("""typedef struct { int n; float v[2]; } s;
                        s add(s a, s b) { return (s){a.n + b.n, {a.v[0] + b.v[0], a.v[1] + b.v[1]}}; }""", "add")
    @test U.reduce(add, fill((n=Int32(1), v=(1f0, 2f0)), 3)) == (n=3, v=(3, 6))
end

@testset "callbacks pass $x" for x in (true, Int8(-3), (1f0, 2f0, 3f0), (1.5, 2), 1.0 + 2im, ntuple(i -> 7i, 9))
    given = []
    output = U.callback_output((_, y) -> push!(given, y), typeof(x), 1)
    U.transform!(U.named("identity"), output, U.callback(_ -> x, typeof(x), 1))
    @test only(given) === x
end

@test scan(+, U.callback(Float64, Float64, 3)) == [1, 3, 6]

@testset "closures share a plan" begin
    own = Context("host")
    @test [select(>(limit), 1:4; context=own) for limit in 1:3] == [2:4, 3:4, 4:4]
    @test lock(length, own.plans) == 1
end

changing(a, b) = a + b
const before_change = scan(changing, [2, 3])
changing(a, b) = a * b
@test (before_change, scan(changing, [2, 3])) == ([2, 5], [2, 6])

@testset "exceptions come back" begin
    many = ones(Int, 1 << 20)
    @test_throws DomainError scan((a, b) -> a > 5 ? throw(DomainError(a)) : a + b, many)
    @test_throws BoundsError U.reduce(+, U.callback(i -> many[i+1], Int, length(many)))
    @test_throws InexactError U.transform!(x -> x / 2, [0], [1])
    @test_throws "full" scan!(+, U.callback_output((_, _) -> error("full"), Int, 2), 1:2)
    @test U.reduce(+, many) == length(many)
end

@testset "an exception ends all calls of its run, and of no other" begin
    limit, seen = Ref(1), Int[]
    checked = U.mapped(x -> x > limit[] ? throw(DomainError(x)) : x, 1:4)
    @test_throws DomainError U.for_each(x -> push!(seen, x), checked)
    @test seen == [1]
    limit[] = 4
    @test U.reduce(+, checked) == 10
end

@testset "functions may allocate, yield and call back in, from many tasks" begin
    many = ones(Int, 1 << 20)
    tasks = map(1:4) do _
        Threads.@spawn begin
            threads = Set{Int}()
            U.for_each(eachindex(many)) do i
                push!(threads, Threads.threadid())
                i % 400_000 == 0 && (yield(); GC.gc(false); U.reduce(+, many))
            end
            length(threads), U.reduce((a, b) -> sum([a, b]), many), current_task().sticky
        end
    end
    @test fetch.(tasks) == fill((1, length(many), false), 4)
end

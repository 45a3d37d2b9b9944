@testset "saved with its included file" begin
    add = mktempdir() do folder
        write(joinpath(folder, "add.h"), "T add(const T *m, T a, T b) { return (a + b) % *m; }")
        U.c_source("#include \"add.h\"", "add"; state=1, include_dirs=[folder], flags=["-DT=long"])
    end
    blob = Vector{UInt8}(sprint(write, Plan(scan!, add, Int[], U.constant(0, 0); context)))
    plan = Plan(blob; context)
    @test U.origin(plan) == "blob" && occursin("% *m", U.source(plan))
    @test repr(plan) == "Plan(input, op.state, output) for $(context.target)"
    y = place(zeros(Int, 4))
    for modulus in (5, 7)
        plan(4, 3, modulus, y)
        @test Array(y) == 3 .* (1:4) .% modulus
    end
    @test_throws "op.state takes a value of Int64, not a Float64" plan(4, 3, 5.0, y)
    @test_throws "output takes an Array" plan(4, 3, 5, place(zeros(4)))
    @test_throws "output takes an Array" plan(4, 3, 5, 0)
    @test_throws "3 more arguments" plan(4, 3, y)
    @test_throws "negative" plan(-1, 3, 5, y)
    @test_throws "output is too short" plan(5, 3, 5, y)
    @test_throws ArgumentError Plan(blob[1:end÷2]; context)
    close(plan), close(plan)
    @test_throws "closed" plan(4, 3, 5, y)
end

@testset "device arrays outlive their context" begin
    own = Context(context.target)
    x = DeviceArray(own, [1 3; 2 4])
    part = view(x, 2:4)
    scan!(+, part, part)
    @test Array(reshape(part, 1, 3)) == [2 5 9] && Array(x) == [1 5; 2 9]
    let like = similar(x)
        @test like isa typeof(x) && size(like) == size(x)
        close(like)
    end
    @test_throws "Upsweep.strided" scan(+, view(x, 1, :))
    @test_throws BoundsError view(x, 2:5)
    @test_throws BoundsError copyto!(part, [1, 2, 3, 4])
    @test_throws DimensionMismatch reshape(x, 5, 1)
    close(own)
    @test_throws "closed" scan(+, x)
    @test own.handle.users == 1
    close(x)
    @test own.handle.users == 0 && !isopen(part)
    @test_throws "closed" pointer(part)
end

@testset "copies outlive their originals" begin
    x, op = DeviceArray(context, [1, 2]), deepcopy(U.c_source("long f(long a, long b) { return a + b; }", "f"))
    copies = copy(x), deepcopy(x)
    scan!(+, x, x)
    close(x)
    GC.gc()
    @test all(y -> Array(scan(op, y)) == [1, 3], copies)
end

@testset "a compile error has its log" begin
    op = U.c_source("int f(int a, int b) { return a + missing; }", "f"; file_name="mine.c")
    error = (@test_throws UpsweepError scan(op, place(numbers))).value
    @test error.kind === :compile && error.vendor_code != 0
    @test occursin("mine.c", error.log) && occursin(error.log, sprint(showerror, error))
end

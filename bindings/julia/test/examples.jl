include(joinpath(root, "examples/state_space.jl"))

@testset "state space, reverse=$reverse" for reverse in (false, true)
    fractions = reshape(numbers[1:30000] .+ 100, 20, 500, 3) ./ 200
    a, b, start = Float16.(1 .- fractions ./ 50), Float16.(circshift(fractions, 7)), Float32.(fractions[:, 1, :])
    h, expected = Float64.(start), zeros(size(a))
    for t in (reverse ? (500:-1:1) : (1:500))
        expected[:, t, :] = h = a[:, t, :] .* h .+ b[:, t, :]
    end
    result = Array(state_space!(place(zero(b)), place(a), place(b), place(start); reverse))
    @test all(isapprox.(result, expected; rtol=0.001))
end

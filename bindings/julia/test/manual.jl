# Every `julia` block of the manual runs, and each of its lines that is a comparison must hold.
is_comparison(line) = Meta.isexpr(line, :call) && line.args[1] === :(==)

let page = Module()
    for block in eachmatch(r"```julia\n(.*?)```"s, read(joinpath(root, "docs/julia.md"), String))
        for line in Meta.parseall(block[1]).args
            result = Core.eval(page, line)
            is_comparison(line) && @testset "$line" begin
                @test result
            end
        end
    end
end

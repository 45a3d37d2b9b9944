const header = replace(read(joinpath(root, "include/upsweep.h"), String), r"/\*.*?\*/"s => "")
const C_TYPES = Dict("void" => Cvoid, "size_t" => Csize_t, "int32_t" => Int32, "uint32_t" => UInt32,
                     "uint64_t" => UInt64, "int64_t" => Int64, "ups_status" => U.C.Status)

julia_type(declaration) = '*' in declaration ? Ptr{Cvoid} : C_TYPES[first(split(declaration))]
as_pointer(T) = T === Cstring ? Ptr{Cvoid} : T

@testset "$name" for name in filter(name -> startswith(string(name), r"ups_"i), names(U.C; all=true))
    ours = getglobal(U.C, name)
    if ours isa Integer
        @test ours == parse(Int, match(Regex("\\b$name (?:= )?(\\d+)"), header)[1])
    elseif ours isa Type
        fields = split(match(Regex("struct $name {(.*?);\\s*}", "s"), header)[1], ';')
        theirs = [Symbol(match(r"\w+$", field).match) => julia_type(field) for field in fields]
        @test collect(fieldnames(ours) .=> fieldtypes(ours)) == theirs
    else
        result, parameters = match(Regex("UPS_API ([^;(]*)\\b$name\\((.*?)\\)", "s"), header)
        theirs = julia_type.([result; filter(!=("void"), split(parameters, ','))])
        signature = collect(as_pointer.(U.C.FUNCTIONS[name]))
        @test (signature[1] === U.C.Status ? [signature; Ptr{Cvoid}] : signature) == theirs
    end
end

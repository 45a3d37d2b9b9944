function open_last(prefix)
    folders = filter(isdir, split(ENV["UPSWEEP_CUDA_PATH"], ':'))
    paths = [path for folder in folders for path in readdir(folder; join=true) if startswith(basename(path), prefix)]
    return isempty(paths) ? nothing : dlopen(last(paths), RTLD_LAZY)
end

"`format` is \"LTOIR\" or \"PTX\"."
function nvrtc(format, text)
    open_last("libnvrtc-builtins.so.")
    library = open_last("libnvrtc.so.")
    entry(name) = dlsym(library, "nvrtc$name")
    flags = ["-arch=compute_75", "-default-device", "-rdc=true", "-dlto"][1:(format == "PTX" ? 3 : 4)]
    program, size = Ref(C_NULL), Ref{Csize_t}(0)
    ccall(entry("CreateProgram"), Cint, (Ptr{Cvoid}, Cstring, Cstring, Cint, Ptr{Cvoid}, Ptr{Cvoid}),
          program, text, "operator.cu", 0, C_NULL, C_NULL)
    @test ccall(entry("CompileProgram"), Cint, (Ptr{Cvoid}, Cint, Ptr{Cstring}), program[], length(flags), flags) == 0
    ccall(entry("Get$(format)Size"), Cint, (Ptr{Cvoid}, Ref{Csize_t}), program[], size)
    code = zeros(UInt8, size[])
    ccall(entry("Get$format"), Cint, (Ptr{Cvoid}, Ptr{UInt8}), program[], code)
    ccall(entry("DestroyProgram"), Cint, (Ptr{Cvoid},), program)
    return code
end

@testset "compiled operators" begin
    plus = """extern "C" int plus(int a, int b) { return a + b; }"""
    add = """extern "C" int plus(int, int); extern "C" void add(int *a, int *b, int *c) { *c = plus(*a, *b); }"""
    x, sums = place(numbers), accumulate(+, numbers)
    @test Array(scan(U.lto_ir(nvrtc("LTOIR", add), "add"; by_pointer=true, extra=[nvrtc("LTOIR", plus)]), x)) == sums
    @test Array(scan(U.ptx(String(nvrtc("PTX", plus)), "plus"), x)) == sums
    plan = Plan(scan!, U.declared("plus"), x, x)
    @test_throws "only declared" plan(length(x), x, x)
    U.link(plan, U.lto_ir(nvrtc("LTOIR", plus), "plus"))(length(x), x, x)
    @test Array(x) == sums
end

# The shapes that CUDA.jl's pointers and streams have.
primitive type ForeignPointer 64 end
Base.UInt(pointer::ForeignPointer) = reinterpret(UInt, pointer)
struct ForeignStream
    handle::Ptr{Cvoid}
end

@testset "another package's memory and stream" begin
    driver, made = dlopen(get(ENV, "UPSWEEP_CUDA_DRIVER", "libcuda.so.1"), RTLD_LAZY), Ref(C_NULL)
    @test ccall(dlsym(driver, :cuDevicePrimaryCtxRetain), Cint, (Ptr{Cvoid}, Cint), made, 0) == 0
    @test ccall(dlsym(driver, :cuCtxPushCurrent_v2), Cint, (Ptr{Cvoid},), made[]) == 0
    @test ccall(dlsym(driver, :cuStreamCreate), Cint, (Ptr{Cvoid}, Cuint), made, 1) == 0
    owner = place(numbers)
    x = unsafe_wrap(DeviceArray{Int32}, context, reinterpret(ForeignPointer, pointer(owner)), size(owner); owner)
    for stream in (ForeignStream(made[]), made[], UInt(made[]))
        copyto!(x, numbers; stream)
        @test Array(scan!(+, x, x; stream); stream) == accumulate(+, numbers)
    end
    @test U.reduce(*, place([2.0, 3]); stream=made[]) == 6
    close(x)
    @test Array(owner) == accumulate(+, numbers)
end

@testset "memory stays on its side" begin
    x = place(numbers)
    @test_throws "an array is on host" scan!(+, x, numbers)
    @test_throws "an array is on cuda:0" scan!(+, x, x; context=Context("host"))
    @test_throws "host function" scan(compose, place(steps))
end

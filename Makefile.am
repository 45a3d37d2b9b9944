ACLOCAL_AMFLAGS = -I build-aux

# `make WERROR=-Werror` makes warnings fatal.
common_flags = -pthread -fvisibility=hidden -Wall -Wextra $(WERROR)
AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/include -I$(srcdir)/lib -I$(srcdir)/ops
AM_CFLAGS = -std=c11 $(common_flags)
AM_CXXFLAGS = -std=c++20 $(common_flags)

# ---- The library ----

core_sources = \
	lib/backend.h \
	lib/cuda/compile.c \
	lib/cuda/device.c \
	lib/cuda/driver.c \
	lib/cuda/geometry.c \
	lib/cuda/geometry.h \
	lib/cuda/geometry_lanes.c \
	lib/cuda/gpu.h \
	lib/cuda/kernel.c \
	lib/cuda/link.c \
	lib/cuda/memory.c \
	lib/cuda/probe.c \
	lib/cuda/probe.h \
	lib/cuda/probe_ptx.c \
	lib/cuda/probe_ptx.h \
	lib/cuda/scratch.c \
	lib/cuda/tools.c \
	lib/cuda/tools.h \
	lib/cuda/tuning.c \
	lib/cuda/tuning.h \
	lib/cuda/vendor.c \
	lib/cuda/vendor.h \
	lib/describe/builtin.c \
	lib/describe/declarations.c \
	lib/describe/declarations.h \
	lib/describe/describe.h \
	lib/describe/iter.c \
	lib/describe/job.c \
	lib/describe/job.h \
	lib/describe/lexer.c \
	lib/describe/lexer.h \
	lib/describe/object.c \
	lib/describe/op.c \
	lib/describe/source.c \
	lib/describe/source.h \
	lib/describe/source_file.c \
	lib/describe/source_file.h \
	lib/describe/source_flags.c \
	lib/describe/source_flags.h \
	lib/describe/source_macros.c \
	lib/describe/source_macros.h \
	lib/describe/type.c \
	lib/embedded.h \
	lib/error.c \
	lib/error.h \
	lib/host/backend.c \
	lib/host/compiler.c \
	lib/host/compiler.h \
	lib/host/image.c \
	lib/host/image.h \
	lib/host/machine.c \
	lib/host/machine.h \
	lib/host/pool.c \
	lib/host/pool.h \
	lib/host/process.c \
	lib/host/process.h \
	lib/host/thunk.c \
	lib/host/thunk.h \
	lib/host/turn.c \
	lib/host/turn.h \
	lib/host/workspace.c \
	lib/host/workspace.h \
	lib/plan/algorithms.c \
	lib/plan/bind.c \
	lib/plan/bind.h \
	lib/plan/blob.c \
	lib/plan/blob.h \
	lib/plan/cache_folder.c \
	lib/plan/cache_folder.h \
	lib/plan/callback.c \
	lib/plan/context.c \
	lib/plan/context.h \
	lib/plan/description.h \
	lib/plan/description_read.c \
	lib/plan/description_write.c \
	lib/plan/disk_cache.c \
	lib/plan/disk_cache.h \
	lib/plan/emit.h \
	lib/plan/emit_builtin.c \
	lib/plan/emit_iter.c \
	lib/plan/emit_op.c \
	lib/plan/emit_slot.c \
	lib/plan/emit_source.c \
	lib/plan/emit_source.h \
	lib/plan/emit_source_call.c \
	lib/plan/emit_source_call.h \
	lib/plan/emit_source_errors.c \
	lib/plan/emit_source_layout.c \
	lib/plan/emit_source_layout.h \
	lib/plan/emit_type.c \
	lib/plan/generate.c \
	lib/plan/generate.h \
	lib/plan/late_link.c \
	lib/plan/memory_cache.c \
	lib/plan/memory_cache.h \
	lib/plan/overlap.c \
	lib/plan/plan.c \
	lib/plan/program.c \
	lib/plan/program.h \
	lib/plan/run.c \
	lib/plan/saved.c \
	lib/plan/slots.h \
	lib/plan/stock.c \
	lib/plan/stock.h \
	lib/plan/trace.c \
	lib/plan/trace.h \
	lib/plan/wire.c \
	lib/plan/wire.h \
	lib/text.c \
	lib/text.h

# Programs of this tree link the uninstalled twin, so they run from any folder and can test internals.
noinst_LTLIBRARIES = lib/libcore.la
lib_libcore_la_SOURCES = $(core_sources)
nodist_lib_libcore_la_SOURCES = lib/embedded.c
# One set of objects serves the shared library and the static one.
lib_libcore_la_LIBTOOLFLAGS = --tag=disable-static

lib_LTLIBRARIES = libupsweep.la
libupsweep_la_SOURCES =
libupsweep_la_LIBADD = lib/libcore.la
libupsweep_la_LDFLAGS = -version-info 0:0:0 -Wl,--version-script=$(srcdir)/lib/upsweep.sym
EXTRA_libupsweep_la_DEPENDENCIES = lib/upsweep.sym

include_HEADERS = include/upsweep.h
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = pkgconfig/upsweep.pc

# Looks at the whole folder each time, and touches the table only if it differs.
embed = $(MKDIR_P) $(@D) && { $(srcdir)/scripts/embed $$folder | cmp -s - $@ || $(srcdir)/scripts/embed $$folder >$@; }
.PHONY: always
lib/embedded.c: always
	$(AM_V_at)folder=$(srcdir)/ops; $(embed)

noinst_PROGRAMS = examples/demo examples/returns
examples_demo_LDADD = lib/libcore.la
examples_demo_LDFLAGS = -no-install
examples_returns_LDADD = lib/libcore.la
examples_returns_LDFLAGS = -no-install

# ---- Tests ----

# Each program here is built from the .c file of its name, and runs on every tier.
suite = \
	tests/axis_reduce \
	tests/axis_scan \
	tests/bad_descriptions \
	tests/bad_operators \
	tests/bad_runs \
	tests/builtins \
	tests/cache \
	tests/cache_folder \
	tests/callbacks \
	tests/conversions \
	tests/difference \
	tests/failures \
	tests/geometry \
	tests/graphs \
	tests/huge \
	tests/iterators \
	tests/known_faults \
	tests/large_outputs \
	tests/late_link \
	tests/lifetimes \
	tests/missing_tools \
	tests/mixed_types \
	tests/neighbours \
	tests/operators \
	tests/partition \
	tests/profiler \
	tests/reduce \
	tests/reproducible \
	tests/saved \
	tests/saved_damage \
	tests/saved_fixtures \
	tests/scan \
	tests/segmented_reduce \
	tests/segmented_scan \
	tests/signatures \
	tests/source_language \
	tests/source_text \
	tests/source_types \
	tests/stock \
	tests/streams \
	tests/sums \
	tests/threads \
	tests/transform \
	tests/zips

support_sources = \
	tests/allocator.h \
	tests/saved.h \
	tests/source.h \
	tests/support/backend.c \
	tests/support/backend.h \
	tests/support/build.c \
	tests/support/build.h \
	tests/support/chain.c \
	tests/support/chain.h \
	tests/support/driver.c \
	tests/support/driver.h \
	tests/support/driver_calls.h \
	tests/support/files.c \
	tests/support/files.h \
	tests/support/folds.c \
	tests/support/folds.h \
	tests/support/items.c \
	tests/support/items.h \
	tests/support/numbers.c \
	tests/support/numbers.h \
	tests/support/nvrtc.c \
	tests/support/nvrtc.h \
	tests/support/tap.c \
	tests/support/tap.h \
	tests/support/trees.c \
	tests/support/trees.h \
	tests/support/trial.c \
	tests/support/trial.h

emulator_sources = \
	tests/emulator/api.h \
	tests/emulator/driver.cc \
	tests/emulator/driver.h \
	tests/emulator/faults.cc \
	tests/emulator/faults.h \
	tests/emulator/fibre.cc \
	tests/emulator/fibre.h \
	tests/emulator/graph.cc \
	tests/emulator/grid.cc \
	tests/emulator/grid.h \
	tests/emulator/linker.cc \
	tests/emulator/memory.cc \
	tests/emulator/memory.h \
	tests/emulator/module.cc \
	tests/emulator/nvrtc.cc \
	tests/emulator/stream.cc \
	tests/emulator/stream.h \
	tests/emulator/support.cc \
	tests/emulator/support.h \
	tests/emulator/toolchain.cc \
	tests/emulator/toolchain.h

check_PROGRAMS = $(suite)
check_LIBRARIES = tests/libsupport.a
tests_libsupport_a_SOURCES = $(support_sources)
LDADD = tests/libsupport.a lib/libcore.la
AM_LDFLAGS = -no-install -Wl,--compress-debug-sections=zlib

# A test's extension names its tier. Most are links to the one plain program.
sanitized_suite = $(suite:=.emulator)
host_scripts = tests/abi/exports.sh tests/abi/clients.sh tests/demo.sh tests/docs.sh tests/examples.sh
script_tests = tests/fuzz.sh tests/races.sh tests/abi/gate.sh $(host_scripts)
TESTS = $(script_tests) $(sanitized_suite) $(suite:=.jit) $(suite:=.host) $(suite:=.gpu)
tier_links = $(suite:=.host) $(suite:=.jit) $(suite:=.gpu)
$(tier_links): $(suite)
	$(AM_V_at)name=$(@F); ln -sf $${name%.*} $@

LOG_COMPILER = $(SHELL) -c 'exec $(srcdir)/tests/run-tier "$$(echo "$$0" | sed "s/.*\.//")" "$$0"'
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(srcdir)/build-aux/tap-driver.sh
TEST_EXTENSIONS = .sh
SH_LOG_DRIVER = $(LOG_DRIVER)
AM_TESTS_ENVIRONMENT = export CC='$(CC)' CXX='$(CXX)' LIBS='$(LIBS)' MAKE='$(MAKE_COMMAND)' \
	UPSWEEP_CUDA_PATH="$${UPSWEEP_CUDA_PATH:-$(CUDA_HOME)/lib64:$(CUDA_HOME)/lib}";

if HAVE_CXX
TESTS += tests/declarations.jit tests/self_test.emulator
check_PROGRAMS += tests/declarations.jit tests/self_test.emulator tests/emulator/libcuda.so.1

tests_declarations_jit_SOURCES = tests/declarations.cc
tests_declarations_jit_CPPFLAGS = $(AM_CPPFLAGS) -isystem $(CUDA_HOME)/include
tests_declarations_jit_LDADD =

# One shared object plays the driver, NVRTC and nvJitLink.
tests_emulator_libcuda_so_1_SOURCES = $(emulator_sources)
nodist_tests_emulator_libcuda_so_1_SOURCES = tests/emulator/device_files.c
tests_emulator_libcuda_so_1_CPPFLAGS = $(AM_CPPFLAGS) -fPIC
tests_emulator_libcuda_so_1_LDADD =
tests_emulator_libcuda_so_1_LINK = $(CXX) $(AM_CXXFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(@F) -o $@
tests/emulator/device_files.c: always
	$(AM_V_at)folder=$(srcdir)/tests/emulator/device; $(embed)
emulator_links = tests/emulator/libnvrtc.so.13 tests/emulator/libnvJitLink.so.13
$(emulator_links): tests/emulator/libcuda.so.1
	$(AM_V_at)ln -sf libcuda.so.1 $@
# What the emulator has compiled is of no more use once a kernel changes.
tests/emulator/kernels: lib/embedded.c tests/emulator/device_files.c
	$(AM_V_at)rm -rf $@ && mkdir $@
check_DATA = $(emulator_links) tests/emulator/kernels

tests_self_test_emulator_SOURCES = tests/emulator/self_test.c
tests_self_test_emulator_CFLAGS = $(AM_CFLAGS) $(SANITIZE)
tests_self_test_emulator_LDADD = tests/libsanitized.a tests/emulator/libcuda.so.1
tests_self_test_emulator_LDFLAGS = $(AM_LDFLAGS) -Wl,-rpath,'$$ORIGIN/emulator'

# The emulator tier has its own build of the library and of each program. Sanitizers cause false warnings,
# and the plain build gives the true ones.
check_LIBRARIES += tests/libsanitized.a
tests_libsanitized_a_SOURCES = $(core_sources) $(support_sources)
nodist_tests_libsanitized_a_SOURCES = lib/embedded.c
tests_libsanitized_a_CFLAGS = $(AM_CFLAGS) $(SANITIZE) -w
$(sanitized_suite): tests/libsanitized.a $(support_sources)
.c.emulator:
	$(AM_V_CCLD)$(COMPILE) -Og $(SANITIZE) -w $(LDFLAGS) -o $@ $< tests/libsanitized.a $(LIBS)
else
tier_links += $(sanitized_suite)
endif

# For packagers: builds no emulator, and needs no sanitizer and nothing of NVIDIA's.
.PHONY: check-host
check-host:
	$(MAKE) check TESTS='$(host_scripts) $(suite:=.host)' check_PROGRAMS= check_LIBRARIES= check_DATA=

installcheck-local:
	$(CC) -o installed-demo $(srcdir)/examples/demo.c \
	  $$(PKG_CONFIG_PATH='$(pkgconfigdir)' pkg-config --cflags --libs upsweep)
	LD_LIBRARY_PATH='$(libdir)' $(srcdir)/tests/run-tier host ./installed-demo host

# ---- Cleaning and distribution ----

CLEANFILES = lib/embedded.c tests/emulator/device_files.c installed-demo $(tier_links) $(sanitized_suite) \
	$(emulator_links)
clean-local:
	rm -rf tests/emulator/kernels

documents = \
	LICENSE \
	CHANGELOG.md \
	README.md \
	examples/README.md \
	examples/csv_records.py \
	examples/log_cumsum.py \
	examples/moving_average.py \
	examples/place.py \
	examples/returns.py \
	examples/state_space.jl \
	examples/state_space.py \
	examples/variance.py \
	examples/variance.rs

EXTRA_DIST = $(documents) $(script_tests) bench bindings docs lib/upsweep.sym ops scripts \
	tests/abi/client.c tests/abi/constants.txt tests/abi/libupsweep.abi tests/emulator/device tests/fixtures \
	tests/fuzz tests/run-tier tests/support/tap.sh
# The folders above may hold what other tools have built.
dist-hook:
	cd $(distdir) && find bench bindings -depth \( -name __pycache__ -o -name '.*_cache' -o -name .hypothesis \
	  -o -name build -o -name dist -o -name target -o -name '*.egg-info' -o -name '*.so' -o -name Cargo.lock \
	  -o -name Manifest.toml \) -exec rm -rf {} +

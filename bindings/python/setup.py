"""Builds the extension, with the core compiled in unless UPSWEEP_USE_SYSTEM_LIBRARY is 1."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.sdist import sdist

HERE = Path(__file__).resolve().parent
# An sdist carries a copy of the core, and a checkout has it two levels up.
CORE = HERE / "core" if (HERE / "core").is_dir() else HERE.parents[1]


def pkg_config(question: str) -> list[str]:
    return shlex.split(subprocess.check_output(["pkg-config", question, "upsweep"], text=True))


class BuildWithCore(build_ext):
    def build_extension(self, extension: Extension) -> None:
        if os.environ.get("UPSWEEP_USE_SYSTEM_LIBRARY") == "1":
            extension.extra_compile_args += pkg_config("--cflags")
            extension.extra_link_args += pkg_config("--libs")
        else:
            self.add_core(extension)
        super().build_extension(extension)

    def add_core(self, extension: Extension) -> None:
        embedded = Path(self.build_temp, "embedded.c")
        embedded.parent.mkdir(parents=True, exist_ok=True)
        embedded.write_bytes(subprocess.check_output(["sh", CORE / "scripts/embed", CORE / "ops"]))
        extension.extra_objects += self.compiler.compile(
            [*map(str, sorted(CORE.glob("lib/**/*.c"))), str(embedded)],
            output_dir=self.build_temp,
            macros=[("_GNU_SOURCE", None)],
            include_dirs=[str(CORE / folder) for folder in ("include", "lib", "ops")],
            extra_postargs=extension.extra_compile_args,
        )
        extension.include_dirs.append(str(CORE / "include"))
        extension.libraries += ["ffi", "dl", "m"]
        self.force = True  # setuptools does not know when the core has changed


class SdistWithCore(sdist):
    def make_release_tree(self, base_dir: str, files: list[str]) -> None:
        super().make_release_tree(base_dir, files)
        for folder in ("include", "lib", "ops"):
            shutil.copytree(CORE / folder, Path(base_dir, "core", folder))
        Path(base_dir, "core/scripts").mkdir()
        for file in ("scripts/embed", "LICENSE"):
            shutil.copy(CORE / file, Path(base_dir, "core", file))


setup(
    ext_modules=[
        Extension(
            "upsweep._native",
            sources=sorted(f"native/{path.name}" for path in HERE.glob("native/*.c")),
            depends=sorted(f"native/{path.name}" for path in HERE.glob("native/*.h")),
            extra_compile_args=["-std=c11", "-g0", "-pthread", "-fvisibility=hidden"],
            # Another copy of libupsweep in the process must not take the place of this one.
            extra_link_args=["-pthread", "-Wl,-Bsymbolic"],
            py_limited_api=True,
        )
    ],
    cmdclass={"build_ext": BuildWithCore, "sdist": SdistWithCore},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)

"""Run stubtest on the compiled kernels, whose stubs serve every build."""

import sys

from mypy import stubtest

from scanpath import _ext

for kernel in ("runtime", *_ext.KERNELS):
    module = sys.modules[f"scanpath._ext.{kernel}"] = getattr(_ext, kernel)
    module.__name__ = f"scanpath._ext.{kernel}"
    for name in [name for name in vars(module) if name.startswith(("__pyx", "__test__"))]:
        delattr(module, name)  # Cython's own
modules = [f"scanpath._ext.{name}" for name in ("runtime", *_ext.KERNELS)]
sys.exit(
    stubtest.test_stubs(stubtest.parse_options([*modules, "--mypy-config-file", "pyproject.toml"]))
)

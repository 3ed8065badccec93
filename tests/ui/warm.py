"""Imports the window and loads its kernels once, for the process from which the tested windows are forked."""

import gabarites.cli.verbs.view
import gabarites.ui.interface  # noqa: F401
from gabarites.kernels.registry import all_kernels

for kernel in all_kernels():
    if kernel.file.read():  # a window compiles the others, on every core
        kernel.prepare()

"""Each module here is a benchmark, which `python -m tools.bench` finds by itself.

Its docstring is its help, with a summary on the first line. It defines `run(arguments, targets)`,
which prints tables and adds to the `Targets`; `arguments.scratch` is an empty folder for it. It
may also define:

    add_arguments(parser)   its own options
    PARTS                   functions, of which `arguments.parts` has those that were asked for
    NEEDS_DATA = False      if it takes no `arguments.data`
    ONE_THREAD = True       to hold numerical libraries to one thread
"""

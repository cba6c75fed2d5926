"""Worker processes, which use every core and keep one bad page from harming the run.

A job is a module's function with arguments that can be pickled. It has a limit of time and of memory.
"""

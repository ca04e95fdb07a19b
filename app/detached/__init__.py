"""Work that begins or goes on away from this terminal: background sessions, and links that open Piton.

A background session is an ordinary `piton` in a pane of a private tmux server. `job.py` is what is stored of one,
`host.py` the process that runs it there, and `running.py` starts and stops it. tmux is told nothing but its id.
"""

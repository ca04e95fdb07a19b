"""What keeps sessions findable and whole: titles, what a kill would lose, copies, the search, and deleting.

It knows the log and the checkpoints, and nothing of how a turn runs.
"""

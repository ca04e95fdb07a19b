"""What a shell command would run and touch. Knows no rule and no mode.

tree-sitter-bash gives the structure. It splits words differently from the shell in many corners, so the words are
read again by `words.py`, and whatever the two cannot account for is a *doubt*. A script with a doubt is still read as
far as possible, but only so that it can be restricted.
"""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pathspec import GitIgnoreSpec

from piton.engine.path_patterns import gitignore


def joined(pieces, most, glue=""):
    return st.lists(pieces, min_size=1, max_size=most).map(glue.join)


names = joined(st.sampled_from(["a", "b", "*", "*", "?", "[ab]", r"\*"]), 5) | st.sampled_from(["**", "**", "a", "*"])
lines = st.builds("{}{}{}".format, st.sampled_from(["", "/", "!"]), joined(names, 6, "/"), st.sampled_from(["", "/"]))
paths = joined(joined(st.sampled_from("aab*"), 3), 7, "/")


@given(st.lists(lines, min_size=1, max_size=2), st.lists(paths, max_size=20))
def test_patterns_match_what_pathspec_matches(lines, paths):
    assert list(gitignore(lines).match_files(paths)) == list(GitIgnoreSpec.from_lines(lines).match_files(paths))


@pytest.mark.parametrize(("wild", "path"), [("*a", "a"), ("*?", "a"), ("**/a/", "a/"), ("**/*a*/", "aa/")])
def test_thirty_wildcards_do_not_backtrack(wild, path):
    spec = gitignore([f"{wild * 30}*b"])
    assert [spec.match_file(path * 100 + last) for last in "bc"] == [True, False]


def test_a_line_break_in_a_folders_name_hides_nothing_below_it():
    assert gitignore([".env"]).match_file("a\nb/.env")

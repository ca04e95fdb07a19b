import os

import pytest

NAMES = ["a.py", "-b.ts", ".hidden.py", "src/c.py", "src/c.tsx", "src/deep/d.py", "build/e.py"]


@pytest.fixture(autouse=True)
def tree(desk):
    for age, name in enumerate([*NAMES, ".git/hook.py", "src/.git/f.py"]):
        os.utime(desk.put(name), (1000 - age, 1000 - age))
    desk.put(".gitignore", "build\na.py\n")


async def names(desk, pattern, **fields):
    return (await desk.call("Glob", pattern=pattern, **fields)).output["filenames"]


@pytest.mark.parametrize(
    ("pattern", "path", "expected"),
    [
        ("*.py", None, ["a.py", ".hidden.py", "src/c.py", "src/deep/d.py", "build/e.py"]),
        ("**/*", "src", ["src/c.py", "src/c.tsx", "src/deep/d.py"]),
        ("./*.py", None, ["a.py", ".hidden.py"]),
        ("src/*.{py,tsx}", None, ["src/c.py", "src/c.tsx"]),
        ("src/", None, ["src/c.py", "src/c.tsx"]),
        ("*/*.py", None, ["src/c.py", "build/e.py"]),
        ("{src/deep,build}/*.py", None, ["src/deep/d.py", "build/e.py"]),
        ("src/c.py", None, ["src/c.py"]),
        ("../build/*", "src", ["build/e.py"]),
        ("-b*", None, ["-b.ts"]),
        ("!a.py", None, []),
    ],
)
async def test_matches_are_listed_newest_first_and_never_from_git(desk, pattern, path, expected):
    assert await names(desk, pattern, path=path) == expected


async def test_access_names_the_folder_that_is_really_searched(desk):
    outside = desk.put("../other/x.py").resolve()
    desk.set(env=dict(desk.context.env, HOME=str(desk.root.parent)))
    for pattern in ("../other/*.py", f"{outside.parent}/**/*.py", "~/other/x.py"):
        access = desk.tools["Glob"].access(desk.parse("Glob", pattern=pattern), desk.context)
        assert (access.kind, os.path.normpath(access.target)) == ("read", str(outside.parent))
        assert await names(desk, pattern) == [str(outside)]


async def test_links_do_not_lead_out_of_the_folder(desk):
    (desk.root / "link").symlink_to(desk.put("../other/x.rs").parent)
    assert await names(desk, "**/*.rs") == []


async def test_variables_leave_out_ignored_and_hidden_files(desk):
    desk.set(env=dict(desk.context.env, CLAUDE_CODE_GLOB_NO_IGNORE="false", CLAUDE_CODE_GLOB_HIDDEN="false"))
    assert await names(desk, "*.py") == ["src/c.py", "src/deep/d.py"]


async def test_a_long_list_is_cut_to_the_newest(desk):
    for number in range(130):
        os.utime(desk.put(f"many/{number}.md"), (number, number))
    result = await desk.call("Glob", pattern="*.md")
    assert result.output["filenames"] == [f"many/{number}.md" for number in range(129, 29, -1)]
    assert (result.output["truncated"], result.output["totalMatches"], result.view.summary) == (True, 130, "130 files")
    assert "100 of 130" in result.content


async def test_hidden_files_are_withheld_and_each_is_asked_about_once(desk):
    asked = []
    desk.set(hiding_below=lambda folder: lambda name: asked.append(folder / name) or name.startswith("c."))
    result = await desk.call("Glob", pattern="src/**")
    assert result.content == "src/deep/d.py"
    assert sorted(asked) == [desk.root / name for name in NAMES[3:6]]


async def test_bad_input_is_an_error_and_not_an_empty_list(desk):
    for pattern, expected in {
        "[a": "unclosed",
        "*/../../*": '".."',
        "srcs/*": "Did you mean",
        "a.py/*": "is a file",
        ".git/*": ".git",
        "a\0": "NUL",
    }.items():
        assert expected in await desk.refusal("Glob", pattern=pattern)

"""Print what Piton makes of other people's files: python -m tests.check_samples FOLDER"""

import sys
import tempfile
from pathlib import Path

from piton.app.commands.table import BY_NAME
from piton.engine.config.json_files import read_object
from piton.engine.config.load import Flags, load_config
from piton.engine.config.settings import unknown_keys
from piton.engine.config.settings_table import SETTINGS
from piton.engine.data import PitonError
from piton.engine.extensions.mcp.entries import check_file as check_servers
from piton.engine.extensions.skills.skill import check_file as check_skill
from piton.engine.extensions.subagents.reading import check_file as check_agent
from piton.engine.hooks.sources import check_file as check_hooks
from piton.engine.permissions.policy import Policy
from piton.keybindings.keymap import Keymap
from piton.keybindings.user_file import apply_file
from piton.themes.palettes import from_file


def keybindings(file):
    entries = apply_file(Keymap.default(), read_object(file), BY_NAME)
    ignored = [entry.why.removeprefix("Piton has no ") for entry in entries if entry.outcome == "ignored"]
    refused = [f"{entry.text}: {entry.why}" for entry in entries if entry.outcome == "refused"]
    return len(entries) - len(ignored) - len(refused), ignored, refused


def themes(file):
    palette = from_file("sample", read_object(file))
    return palette.applied, palette.ignored, palette.refused


def settings(file):
    """An entry is a rule, a hook, or any other key."""
    with tempfile.TemporaryDirectory() as home:
        config = load_config(Path(home), {"HOME": home}, Flags(settings=str(file.resolve()), trust=True))
        refused = [
            problem.removeprefix(f"{file.resolve()}: ")
            for problem in (*config.settings.broken, *config.settings.problems, *Policy(config).problems)
        ]
    values = [
        (key, value) for key in SETTINGS for value, source in config.settings.layers(key) if source.scope == "flag"
    ]
    applied = sum(
        len(value) if key.startswith("permissions.") and isinstance(value, list) else 1 for key, value in values
    )
    hooks = by_extension(check_hooks)(file)
    return applied + hooks[0], [*unknown_keys(read_object(file)), *hooks[1]], [*refused, *hooks[2]]


def by_extension(check):
    def read(file):
        with tempfile.TemporaryDirectory() as home:
            applied, ignored, refused = check(file, load_config(Path(home), {"HOME": home}, Flags(trust=True)))
        return len(applied), ignored, refused

    return read


READERS = {
    "keybindings/*.json": keybindings,
    "themes/*.json": themes,
    "settings/*.json": settings,
    "skills/*.md": by_extension(check_skill),
    "commands/*.md": by_extension(check_skill),
    "agents/*.md": by_extension(check_agent),
    "mcp/*.json": by_extension(check_servers),
}


def main(folder):
    for pattern, read in READERS.items():
        if not (files := sorted(folder.glob(pattern))):
            sys.exit(f"There are no samples in {(folder / pattern).parent}. Give their folder as DIR.")
        for file in files:
            try:
                applied, ignored, refused = read(file)
            except PitonError as error:
                applied, ignored, refused = 0, [], [str(error)]
            print(f"{file.relative_to(folder)}: {applied} applied, {len(ignored)} ignored, {len(refused)} refused")
            if ignored:
                print(f"  ignored, as Piton lacks them: {', '.join(dict.fromkeys(ignored))}")
            for why in refused:
                print(f"  refused: {why}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

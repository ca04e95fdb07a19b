"""Print what Piton makes of other people's files: python -m tests.check_samples FOLDER"""

import sys
from pathlib import Path

from piton.app.commands.table import BY_NAME
from piton.engine.config.json_files import read_object
from piton.engine.data import PitonError
from piton.keybindings.keymap import Keymap
from piton.keybindings.user_file import apply_file
from piton.themes.palettes import from_file


def keybindings(content):
    entries = apply_file(Keymap.default(), content, BY_NAME)
    ignored = [entry.why.removeprefix("Piton has no ") for entry in entries if entry.outcome == "ignored"]
    refused = [f"{entry.text}: {entry.why}" for entry in entries if entry.outcome == "refused"]
    return len(entries) - len(ignored) - len(refused), ignored, refused


def themes(content):
    palette = from_file("sample", content)
    return palette.applied, palette.ignored, palette.refused


def main(folder):
    for read in (keybindings, themes):
        if not (files := sorted((folder / read.__name__).glob("*.json"))):
            sys.exit(f"There are no samples in {folder / read.__name__}. Give their folder as DIR.")
        for file in files:
            try:
                applied, ignored, refused = read(read_object(file))
            except PitonError as error:
                applied, ignored, refused = 0, [], [str(error)]
            print(f"{file.relative_to(folder)}: {applied} applied, {len(ignored)} ignored, {len(refused)} refused")
            if ignored:
                print(f"  ignored, as Piton lacks them: {', '.join(dict.fromkeys(ignored))}")
            for why in refused:
                print(f"  refused: {why}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

import json
import os
from dataclasses import replace

import pytest

from piton.engine.tools.base import ToolContext, ToolError, WritingTool
from piton.engine.tools.edit import Edit
from piton.engine.tools.glob import Glob
from piton.engine.tools.grep import Grep
from piton.engine.tools.notebook_edit import NotebookEdit
from piton.engine.tools.proposal import apply
from piton.engine.tools.read import Read
from piton.engine.tools.write import Write

FILE_TOOLS = {tool.name: tool for tool in (Read(), Write(), Edit(), NotebookEdit(), Glob(), Grep())}


class Desk:
    """A project folder and the file tools, called as the pipeline calls them but without its permissions."""

    tools = FILE_TOOLS

    def __init__(self, folder):
        self.root = folder / "project"
        self.root.mkdir()
        self.context = ToolContext(self.root, dict(os.environ), folder / "scratch", shell=None)

    def set(self, **fields):
        self.context = replace(self.context, **fields)

    def put(self, name, content=""):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def parse(self, name, **fields):
        return self.tools[name].input_model.model_validate(fields)

    def propose(self, name, **fields):
        return self.tools[name].propose(self.parse(name, **fields), self.context)

    async def call(self, name, **fields):
        tool = self.tools[name]
        try:
            if isinstance(tool, WritingTool):
                result = apply(self.propose(name, **fields), self.context)
            else:
                result = await tool.run(self.parse(name, **fields), self.context)
        except ToolError as error:
            str(error).encode()  # fails on a lone surrogate
            raise
        json.dumps([result.content, result.output, result.view.to_json()], ensure_ascii=False).encode()
        return result

    async def refusal(self, name, **fields):
        with pytest.raises(ToolError) as caught:
            await self.call(name, **fields)
        return str(caught.value)


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path.resolve())

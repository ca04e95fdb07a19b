from tests.rig.scripted_api import tool


async def test_a_file_that_a_command_printed_whole_can_be_replaced(work, space):
    commands = {"a": "cat a", "b": "nl 'b'", "c": "head -1 c", "d": "grep -c '' d"}
    for name in commands:
        (space.project / name).write_bytes(b"one\r\n\r\ntwo\r\n")
    await work().does(*commands.values(), *(tool("Write", file_path=name, content="new") for name in commands))
    assert [name for name in commands if (space.project / name).read_text() == "new"] == ["a", "b"]

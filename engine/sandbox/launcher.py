"""The first program in a sandbox: it reports that the sandbox stands, and then becomes the command.

On Linux the report carries a socket that listens in the sandbox's own network. Piton accepts on it from outside, so
nothing has to relay. This runs as `python -c` before every command, hence the built-in modules.
"""

import _signal  # pyright: ignore[reportMissingImports]
import _socket
import posix
import sys


def launch(descriptor: str, port: str, *command: str) -> None:
    channel = _socket.socket(fileno=int(descriptor))
    env = posix.environ
    if sys.platform == "linux":
        listener = _socket.socket()
        listener.bind(("127.0.0.1", int(port)))
        listener.listen(128)
        channel.sendmsg(
            [b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, listener.fileno().to_bytes(4, sys.byteorder))]
        )
        channel.close()
        with open("/proc/self/environ", "rb") as file:  # as it was before Python set a locale in it
            env = dict(each.split(b"=", 1) for each in file.read().split(b"\0") if each.find(b"=") > 0)
    else:
        channel.send(b".")
    for number in (_signal.SIGPIPE, _signal.SIGXFSZ):  # Python ignores these, and the command would inherit that
        _signal.signal(number, _signal.SIG_DFL)
    posix.execve(command[0], command, env)


if __name__ == "__main__":
    launch(*sys.argv[1:])

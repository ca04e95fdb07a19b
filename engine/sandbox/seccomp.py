"""A system call filter that closes the sockets which a network namespace leaves open."""

from __future__ import annotations

import errno
import struct
from typing import NamedTuple


class Machine(NamedTuple):
    audit_arch: int
    socket: int
    socketpair: int


MACHINES = {"x86_64": Machine(0xC000003E, 41, 53), "aarch64": Machine(0xC00000B7, 198, 199)}
IO_URING_SETUP = 425
X32_CALLS = 0x40000000
AF_UNIX, AF_VSOCK = 1, 40
SOCK_STREAM, SOCK_SEQPACKET, SOCK_TYPE_MASK = 1, 5, 0xF

# Classic BPF over `struct seccomp_data`; see seccomp(2).
LOAD, AND, IF_EQUAL, IF_AT_LEAST, RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
NUMBER, ARCH, FIRST_ARGUMENT, SECOND_ARGUMENT = 0, 4, 16, 24
ALLOW, FAIL = 0x7FFF0000, 0x00050000


def socket_filter(machine: Machine) -> bytes:
    # Each step is an operation, its value, and the labels to go to if true and if false.
    program: list[str | tuple[int, int, str, str]] = [
        (LOAD, ARCH, "", ""),
        (IF_EQUAL, machine.audit_arch, "", "absent"),  # 32-bit calls have other numbers
        (LOAD, NUMBER, "", ""),
        (IF_AT_LEAST, X32_CALLS, "absent", ""),
        (IF_EQUAL, IO_URING_SETUP, "absent", ""),  # a ring opens sockets without a call
        (IF_EQUAL, machine.socketpair, "pair", ""),
        (IF_EQUAL, machine.socket, "", "allow"),
        (LOAD, FIRST_ARGUMENT, "", ""),
        (IF_EQUAL, AF_UNIX, "refuse", ""),
        (IF_EQUAL, AF_VSOCK, "refuse", "allow"),
        "pair",  # one of a datagram pair can still send to any path
        (LOAD, SECOND_ARGUMENT, "", ""),
        (AND, SOCK_TYPE_MASK, "", ""),
        (IF_EQUAL, SOCK_STREAM, "allow", ""),
        (IF_EQUAL, SOCK_SEQPACKET, "allow", "refuse"),
        "allow",
        (RETURN, ALLOW, "", ""),
        "refuse",
        (RETURN, FAIL | errno.EPERM, "", ""),
        "absent",
        (RETURN, FAIL | errno.ENOSYS, "", ""),
    ]
    steps, labels = [], {}
    for step in program:
        if isinstance(step, str):
            labels[step] = len(steps)
        else:
            steps.append(step)
    return b"".join(
        struct.pack("=HBBI", operation, *(labels[label] - at - 1 if label else 0 for label in jumps), value)
        for at, (operation, value, *jumps) in enumerate(steps)
    )

"""Linux only: leave a process able to compute, read Python's files and write in a scratch folder."""

import ctypes
import errno
import os
import resource
import socket
import struct
import sys
import sysconfig
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import landlock
import pyseccomp as seccomp
from landlock import FSAccess as Access

from oobgrader import limits
from oobgrader.running.inside import libraries

FileRule = tuple[str, Access]

_LIBC = ctypes.CDLL(None, use_errno=True)

_SYSTEM = """/lib /lib64 /usr/lib /usr/lib64 /usr/local/lib /usr/share/fonts /usr/local/share/fonts
    /usr/share/zoneinfo /etc/ld.so.cache /etc/localtime /etc/mime.types /dev/urandom /dev/random /dev/zero
    /proc/cpuinfo /proc/meminfo /proc/stat /sys/devices/system/cpu /sys/fs/cgroup"""

# Every other system call fails: no sockets, no programs, no leaving the process group, no change to a file's mode,
# owner or times.
_CALLS = """read write readv writev pread64 pwrite64 preadv pwritev creat close close_range lseek
    stat fstat lstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat
    getdents getdents64 getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2
    symlink symlinkat ftruncate fsync fdatasync fadvise64 sendfile copy_file_range umask
    dup dup2 dup3 pipe pipe2 poll ppoll select pselect6 eventfd2 epoll_create1 epoll_ctl epoll_wait epoll_pwait
    sendto recvfrom getsockname getpeername getsockopt shutdown
    brk mmap munmap mremap mprotect madvise msync mincore mbind get_mempolicy membarrier
    futex set_robust_list set_tid_address rseq arch_prctl sched_yield sched_getaffinity getcpu
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend rt_sigtimedwait sigaltstack restart_syscall
    alarm pause setitimer getitimer nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time times
    getpid gettid getppid getpgrp getpgid getuid geteuid getgid getegid getgroups getresuid getresgid
    getrandom getrusage getrlimit sysinfo uname fork wait4 waitid exit exit_group"""
_OWN_PID = 0x7E57AB1E  # stands for the id of the process that is to be confined
_NEW_NAMESPACE_OR_PARENT = 0x7E028080  # flags of clone
_SINCE = {Access.REFER: 2, Access.TRUNCATE: 3, Access.IOCTL_DEV: 5}  # versions of Landlock
_FCNTL = (0, 1, 2, 3, 4, 5, 6, 7, 1030)  # duplicate, get and set flags, lock
_IOCTL = (0x5401, 0x5413, 0x541B, 0x5421, 0x5450, 0x5451)  # ask about a terminal, set blocking and inheritance


@dataclass(frozen=True)
class Rights:
    """What every notebook's process gets. Working these out costs more than a fork, so the server does it once."""

    files: list[FileRule]
    restricted: Access  # all that this version of Landlock can refuse
    calls: bytes  # a seccomp program


def abi() -> int:
    """The version of Landlock that this kernel has. Vendors backport it, so the kernel's own version doesn't tell."""
    ctypes.set_errno(0)  # the landlock package takes a stale errno for a failure
    return landlock.landlock_abi_version()


def die_with_parent() -> None:
    _LIBC.prctl(1, 9, 0, 0, 0)  # PR_SET_PDEATHSIG, SIGKILL


def adopt_orphans() -> None:
    _LIBC.prctl(36, 1, 0, 0, 0)  # PR_SET_CHILD_SUBREAPER


def rights(private: Iterable[Path], readable: Iterable[Path], modules: Iterable[str], version: int) -> Rights:
    """What Python and its libraries need, less anything `private` that lies among them."""
    hidden = {path.resolve() for path in private}
    roots: list[str | Path] = [*_SYSTEM.split(), sysconfig.get_path("stdlib"), *readable]
    roots += [Path(sys.prefix, "lib"), Path(sys.base_prefix, "lib"), *libraries.places(hidden, modules)]
    above_hidden = {folder for path in hidden for folder in path.parents}
    rules = {rule for root in roots for rule in _around(Path(root).resolve(), hidden, above_hidden)}
    rules |= {(str(folder), Access.READ_DIR) for folder in libraries.to_list(hidden)}
    whole = {Path(path) for path, access in rules if Access.READ_FILE in access}
    rules = {(path, access) for path, access in rules if whole.isdisjoint(Path(path).parents)}  # each costs every fork
    too_new = sum(access for access, since in _SINCE.items() if since > version)
    return Rights(sorted(rules), Access(sum(Access) & ~too_new), _filter(guards_truncation=version < 3))


def _around(path: Path, hidden: set[Path], above_hidden: set[Path]) -> Iterator[FileRule]:
    """Landlock can only allow. To leave something out, allow its neighbours."""
    if path in hidden or not path.exists():
        return
    if path not in above_hidden:
        yield str(path), Access.READ_FILE | (Access.READ_DIR if path.is_dir() else Access(0))
        return
    yield str(path), Access.READ_DIR
    for child in path.iterdir():
        if not child.is_symlink():
            yield from _around(child, hidden, above_hidden)


def confine(rights: Rights, readable: list[str], writable: list[str], links: bool) -> None:
    die_with_parent()
    _limit_resources()
    _limit_files(rights, readable, writable, links)
    header, nothing = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
    if _LIBC.capset(header, nothing):  # root gives up its capabilities
        raise OSError(ctypes.get_errno(), "capset")
    program = rights.calls.replace(struct.pack("I", _OWN_PID), struct.pack("I", os.getpid()))
    instructions = ctypes.create_string_buffer(program)
    if _LIBC.prctl(22, 2, struct.pack("HP", len(program) // 8, ctypes.addressof(instructions)), 0, 0):
        raise OSError(ctypes.get_errno(), "PR_SET_SECCOMP")


def _limit_resources() -> None:
    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    for kind, most in {
        resource.RLIMIT_AS: in_use + limits.MEMORY,
        resource.RLIMIT_FSIZE: limits.SCRATCH_BYTES,
        resource.RLIMIT_NOFILE: limits.OPEN_FILES,
        resource.RLIMIT_CORE: 0,
    }.items():
        hard = resource.getrlimit(kind)[1]
        most = most if hard == resource.RLIM_INFINITY else min(most, hard)
        resource.setrlimit(kind, (most, most))


def _limit_files(rights: Rights, readable: list[str], writable: list[str], links: bool) -> None:
    read = Access.READ_FILE | Access.READ_DIR
    write = read | Access.WRITE_FILE | Access.TRUNCATE | Access.MAKE_REG | Access.MAKE_DIR | Access.REFER
    write |= Access.REMOVE_FILE | Access.REMOVE_DIR | (Access.MAKE_SYM if links else Access(0))
    ctypes.set_errno(0)
    ruleset = landlock.Ruleset(rights.restricted)
    for path, access in rights.files:
        ruleset.allow(path, rules=access)
    ruleset.allow("/proc/self", *readable, rules=read)
    ruleset.allow(*writable, rules=write & rights.restricted)
    ruleset.allow(os.devnull, rules=(Access.READ_FILE | Access.WRITE_FILE | Access.TRUNCATE) & rights.restricted)
    ruleset.apply()


def _filter(guards_truncation: bool) -> bytes:
    """Before its version 3, Landlock lets any file be truncated. Then that takes opening it for writing."""
    calls = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))

    def allow(name: str, *conditions: tuple[int, ...]) -> None:
        if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) >= 0:  # not every processor has every call
            calls.add_rule(seccomp.ALLOW, name, *(seccomp.Arg(*condition) for condition in conditions))

    for name in _CALLS.split():
        allow(name)
    for name, flags in (("open", 1), ("openat", 2)):
        allow(name, (flags, seccomp.MASKED_EQ, os.O_TRUNC if guards_truncation else 0, 0))
        for mode in (os.O_WRONLY, os.O_RDWR) if guards_truncation else ():
            allow(name, (flags, seccomp.MASKED_EQ, os.O_ACCMODE, mode))
    if not guards_truncation:
        allow("truncate")
    for command in _FCNTL:
        allow("fcntl", (1, seccomp.EQ, command))
    for command in _IOCTL:
        allow("ioctl", (1, seccomp.EQ, command))
    for name in ("kill", "tgkill"):
        allow(name, (0, seccomp.EQ, _OWN_PID))
    allow("prlimit64", (0, seccomp.EQ, 0), (2, seccomp.EQ, 0))
    allow("socketpair", (0, seccomp.EQ, socket.AF_UNIX), (1, seccomp.MASKED_EQ, 0xF, socket.SOCK_STREAM))
    allow("clone", (0, seccomp.MASKED_EQ, _NEW_NAMESPACE_OR_PARENT, 0))
    calls.add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")  # its flags can't be seen; libc falls back on clone
    with tempfile.TemporaryFile() as file:
        calls.export_bpf(file)
        file.seek(0)
        return file.read()

"""Two machines on one cable: network namespaces, which live and die with a process each."""

import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress

import psutil
import pytest

ADDRESSES = ("10.0.0.1", "10.0.0.2")


class Machine:
    """Its name is localhost, so that the name maps to loopback."""

    def __init__(self, rank, folder, stack, launcher):
        self.rank, self.folder, self._stack = rank, folder, stack
        folder.mkdir()
        # It waits for its input to close, so it ends with the test's process at the latest.
        command = [*launcher, "--net", "--uts", "sh", "-c", "echo ready; read _"]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        holder = stack.enter_context(subprocess.Popen(command, text=True, **pipes))
        if not holder.stdout.readline():
            raise OSError(holder.stderr.read().strip())
        self.pid = holder.pid
        self.enter = ["nsenter", f"--target={self.pid}", "--user", "--preserve-credentials", "--net", "--uts"]

    def run(self, command):
        done = subprocess.run([*self.enter, *command.split()], capture_output=True, text=True)
        if done.returncode:
            raise OSError(f"{command}: {done.stderr.strip()}")

    def torchrun(self, *arguments, restarts=0):
        """The first machine calls itself by its name, and the second one dials an address."""
        first = ADDRESSES[0] if self.rank else "localhost"
        flags = f"--nnodes 2 --node-rank {self.rank} --master-addr {first} --max-restarts {restarts}"
        command = [*self.enter, sys.executable, "-m", "torch.distributed.run", *flags.split(), *arguments]
        with self.folder.with_suffix(".log").open("a") as log:
            self.job = subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log)
        self._stack.callback(_kill, self.job)

    def crash(self):
        _kill(self.job)

    @property
    def output(self):
        return self.folder.with_suffix(".log").read_text()


def _kill(job):
    if job.poll() is None:
        launcher = psutil.Process(job.pid)
        launcher.suspend()  # Or it might start a rank meanwhile.
        for process in (*launcher.children(recursive=True), launcher):
            with suppress(psutil.NoSuchProcess):
                process.kill()
    job.wait()


@contextmanager
def two_machines(folder):
    """All is done inside a user namespace of its own, which has no say over the host's network."""
    with ExitStack() as stack:
        try:
            first = Machine(0, folder / "first", stack, ["unshare", "--user", "--map-root-user"])
            second = Machine(1, folder / "second", stack, [*first.enter, "unshare"])
            first.run(f"ip link add name cable type veth peer name cable netns {second.pid}")
            for machine, address in zip((first, second), ADDRESSES, strict=True):
                machine.run("hostname localhost")
                machine.run(f"ip address add {address}/24 dev cable")
                machine.run("ip link set lo up")
                machine.run("ip link set cable up")
        except OSError as error:
            pytest.skip(f"network namespaces cannot be made here: {error}")
        yield first, second

"""A class on one server: the wait for first curves, fairness, capacity and memory.

Clients and server share this machine, on loopback. Name parts to run only those.
"""

import asyncio
import contextlib
import random
import sys
import time
from collections.abc import Awaitable, Callable

import numpy as np
import psutil

from benchmarks.harness import server
from benchmarks.student import Student, Visitor, link
from mdcore.scenes import presets
from mdcore.scenes.sources import TeacherSample


def _megabytes() -> float:
    """Of the server and the processes that it started, with shared pages counted once."""
    total = 0
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / 1e6


def _cpu_seconds() -> float:
    return sum(sum(process.cpu_times()[:2]) for process in psutil.Process().children())


async def lecture(
    address: str, students: int, every: float, seconds: float, title: str = "", first_seed: int = 0
) -> float:
    """They join within five seconds, and then edit at random times. Returns the 95th percentile."""
    waits: list[float] = []
    memory: list[float] = []
    start = time.monotonic() + 5 + students / 20

    async def attend(seed: int) -> Student:
        chance, student = random.Random(seed), Student(address, seed)
        await asyncio.sleep(chance.uniform(0, 5))
        async with student:
            await student.curves()
            student.saw_busy = False
            due = start + chance.uniform(0, every)
            while due < start + seconds:
                await asyncio.sleep(due - time.monotonic())
                waits.append(await student.edit())
                due = max(due + every * chance.uniform(0.5, 1.5), time.monotonic())
        return student

    attending = asyncio.gather(*(attend(first_seed + k) for k in range(students)))
    await asyncio.sleep(start - time.monotonic())
    while not attending.done():
        memory.append(await asyncio.to_thread(_megabytes))
        await asyncio.wait([attending], timeout=5)
    everyone = attending.result()
    median, late = np.percentile(waits, [50, 95])
    errors, busy = sum(len(s.errors) for s in everyone), sum(s.saw_busy for s in everyone)
    print(
        f"{students} students, every {every:g} s{title}: {len(waits)} edits; "
        f"median {median:.3f} s, 95% {late:.3f} s, slowest {max(waits):.2f} s; "
        f"{errors} errors; {busy} told busy; at most {max(memory):.0f} MB",
        flush=True,
    )
    if seconds >= 120:
        print("  MB by the minute:", *(f"{size:.0f}" for size in memory[::12]))
    return float(late)


async def wait(address: str) -> None:
    await lecture(address, 1, 1, 15)
    await lecture(address, 30, 3, 60)
    await lecture(address, 100, 10, 60)


async def fairness(address: str) -> None:
    largest = presets.paper_sparse().edit(data=TeacherSample(n=80, d=2500), steps=10**7, start={})
    heavy = {
        "run": Visitor(address, "high_dimensions", link(largest)),
        "sweep": Visitor(address, "generalization", "n=100&d=2000&seeds=50&steps=10000"),
    }
    alone = await lecture(address, 30, 3, 30)

    async def watch(visitor: Visitor) -> None:
        await asyncio.sleep(8)  # It begins once the others are editing.
        async with visitor:
            while True:
                await visitor.answer()

    for name, visitor in heavy.items():
        watching = asyncio.create_task(watch(visitor))
        beside = await lecture(address, 30, 3, 30, f", beside the largest {name}")
        assert not (watching.done() or visitor.errors), visitor.errors
        watching.cancel()
        await asyncio.sleep(3)
        before = _cpu_seconds()
        await asyncio.sleep(2)
        idle = (_cpu_seconds() - before) / 2
        print(f"  {beside / alone:.2f}× the wait; after they all leave, {idle:.0%} of a core")


async def capacity(address: str) -> None:
    for students in (110, 120, 135, 150, 175, 200, 250, 300, 400):
        if await lecture(address, students, 10, 30) > 0.5:
            break
    await lecture(address, 100, 1, 15, ", to overload it")
    await lecture(address, 30, 3, 20, ", straight after")


async def memory(address: str) -> None:
    await lecture(address, 100, 10, 600)


PARTS: dict[str, Callable[[str], Awaitable[None]]] = {
    part.__name__: part for part in (wait, fairness, capacity, memory)
}


def main(*names: str) -> None:
    async def run(name: str, address: str) -> None:
        await PARTS[name](address)

    for name in names or PARTS:
        with server(options=()) as address:  # With its idle training worker, as deployed.
            time.sleep(5)
            asyncio.run(run(name, address))


if __name__ == "__main__":
    main(*sys.argv[1:])

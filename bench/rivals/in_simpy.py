"""The models of discrete events in SimPy: in_simpy.py MODEL SHARE

SHARE is the part of the model's time to simulate.
"""

import random
import sys
from collections.abc import Generator

import simpy

Process = Generator[simpy.Event, object, None]


def line(stations: int, servers: int, gap: float, work: float, end: float) -> float:
    world = simpy.Environment()
    resources = [simpy.Resource(world, servers) for _ in range(stations)]
    total, done = 0.0, 0

    def job() -> Process:
        nonlocal total, done
        born = world.now
        for resource in resources:
            with resource.request() as turn:
                yield turn
                yield world.timeout(random.expovariate(1 / work))
        total += world.now - born
        done += 1

    def source() -> Process:
        while True:
            yield world.timeout(random.expovariate(1 / gap))
            world.process(job())

    world.process(source())
    world.run(end)
    return total / done


def ward(end: float) -> float:
    world = simpy.Environment()
    nurses, beds = simpy.Resource(world, 2), simpy.PriorityResource(world, 12)
    doctors = simpy.PreemptiveResource(world, 4)
    total, done = 0.0, 0

    def visit(rank: int, work: float, preempt: bool) -> Process:
        """One who was interrupted goes on before the others of that rank."""
        priority = -2 * rank
        while True:
            with doctors.request(priority, preempt) as doctor:
                since = None
                try:
                    yield doctor
                    since = world.now
                    yield world.timeout(work)
                except simpy.Interrupt:
                    work -= 0 if since is None else world.now - since
                    priority, preempt = -2 * rank - 1, False
                else:
                    return

    def patient() -> Process:
        nonlocal total, done
        born, rank = world.now, 2 if random.random() < 0.1 else int(random.random() < 0.5)
        with nurses.request() as nurse:
            yield nurse
            yield world.timeout(random.uniform(0.1, 0.2))
        with beds.request(-rank) as bed:
            yield bed | world.timeout(random.expovariate(1 / 3)) if rank == 0 else bed
            if not bed.triggered:
                return
            yield from visit(rank, random.gammavariate(4, 0.125), preempt=rank == 2)
            if random.random() < 0.4:
                yield world.timeout(random.expovariate(1))
                yield from visit(rank, 0.15, preempt=False)
        total += world.now - born
        done += 1

    def source() -> Process:
        """Arrivals at the busiest pace are thinned to that of the hour."""
        while True:
            yield world.timeout(random.expovariate(8))
            if 8 * random.random() < (2, 8, 5)[int(world.now / 8) % 3]:
                world.process(patient())

    world.process(source())
    world.run(end)
    return total / done


def shop(machines: int, visits: int, gap: float, end: float) -> float:
    world = simpy.Environment()
    resources = [simpy.Resource(world) for _ in range(machines)]
    stays: list[float] = []

    def job() -> Process:
        born = world.now
        for resource in random.choices(resources, k=visits):
            with resource.request() as turn:
                yield turn
                yield world.timeout(random.expovariate(1))
        stays.append(world.now - born)

    def source() -> Process:
        while True:
            yield world.timeout(random.expovariate(1 / gap))
            world.process(job())

    world.process(source())
    world.run(end)
    return sum(stays) / len(stays)


def crowd(size: int, end: float) -> float:
    world, done = simpy.Environment(), 0

    def act() -> Process:
        nonlocal done
        while True:
            yield world.timeout(random.expovariate(1))
            done += 1

    for _ in range(size):
        world.process(act())
    world.run(end)
    return done / size / end


if __name__ == "__main__":
    random.seed(1)
    share = float(sys.argv[2])
    models = {
        "queue": lambda: line(1, 1, 1 / 0.9, 1, 2e7 * share),
        "line": lambda: line(20, 2, 1, 1.6, 1e6 * share),
        "crowd": lambda: crowd(100_000, 100 * share),
        "ward": lambda: ward(6e5 * share),
        "shop": lambda: shop(1000, 5, 1 / 160, 6250 * share),
    }
    print(models[sys.argv[1]]())

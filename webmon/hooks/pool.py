"""One hook's life in a run: its conf, its workers, and their teardown."""

import asyncio
import copy
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from webmon.errors import WebmonError
from webmon.hooks.base import Hook, Query, Results, Services
from webmon.hooks.loading import HookSpec
from webmon.hooks.rows import Rules, plain_values
from webmon.hooks.threads import Executor, HookFault, PlainThread


@dataclass
class Worker:
    hook: Hook
    thread: PlainThread = field(default_factory=PlainThread)
    ready: bool = False  # its thread_init has run
    stuck: bool = False


@dataclass(frozen=True)
class Parsed:
    success: bool
    values: dict[str, Any] | None  # None if the conf's rules dropped them
    rules: Rules


class Pool:
    def __init__(self, spec: HookSpec, executor: Executor, size: int) -> None:
        self.spec = spec
        self._executor = executor
        self._size = size
        self._owner: Worker | None = None  # the hook that was initialised, of which the workers are copies
        self._workers: dict[int, Worker] = {}
        self._idle: asyncio.Queue[int] = asyncio.Queue()

    async def start(self, services: Services) -> None:
        step, thread = "__init__", PlainThread()
        try:
            owner = Worker(await self._executor.run(thread, self.spec.cls), thread)
            owner.hook.queue, step = services, "process_conf"
            owner.hook.conf = await self._processed(
                owner, {key: None if callable(value) else value for key, value in self.spec.conf.items()}
            )
            self._owner, step = owner, "init"
            await self.invoke(owner, "init")
            step = "thread_init"
            for number in range(self._size):
                await self._hire(number, services)
                self._idle.put_nowait(number)
        except HookFault as fault:
            raise WebmonError(f"The hook {self.spec.name} failed in {step}: {fault}.") from None

    async def _hire(self, number: int, services: Services) -> Worker:
        assert self._owner
        worker = self._workers[number] = Worker(copy.copy(self._owner.hook))
        worker.hook.thread_id, worker.hook.queue, worker.hook.conf = number, services, _copied(worker.hook.conf)
        await self.invoke(worker, "thread_init")
        worker.ready = True
        return worker

    async def stop(self, services: Services) -> list[str]:
        """Tears down whatever was started, and gives the faults that it met."""
        faults = []
        steps = [(worker, "thread_destroy") for worker in self._workers.values() if worker.ready]
        for worker, step in [*steps, *([(self._owner, "destroy")] if self._owner else [])]:
            if worker.stuck:  # its own thread is still busy
                worker.thread = PlainThread()
            worker.hook.queue = services
            try:
                await self.invoke(worker, step)
            except HookFault as fault:
                faults.append(f"The hook {self.spec.name} failed in {step}: {fault}.")
            worker.thread.stop()
        self._workers, self._owner = {}, None
        return faults

    @asynccontextmanager
    async def worker(self, services: Services) -> AsyncIterator[Worker]:
        number = await self._idle.get()
        try:
            worker = self._workers[number]
            if worker.stuck or not worker.ready:
                await self._dismiss(worker)
                worker = await self._hire(number, services)
            worker.hook.queue = services
            yield worker
        finally:
            self._idle.put_nowait(number)

    async def _dismiss(self, worker: Worker) -> None:
        """Closing its connection or tab may also be what frees its thread."""
        worker.thread.stop()
        worker.thread = PlainThread()
        if worker.ready:
            worker.ready = False
            with suppress(HookFault):
                await self.invoke(worker, "thread_destroy")
        worker.thread.stop()

    async def invoke(self, worker: Worker, step: str, *arguments: Any) -> Any:
        return await self._run(worker, getattr(worker.hook, step), *arguments) if self.spec.has(step) else None

    async def _run(self, worker: Worker, method: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return await self._executor.run(worker.thread, method, *arguments)
        except HookFault as fault:
            worker.stuck |= fault.stuck
            raise

    async def _processed(self, worker: Worker, conf: dict[str, Any]) -> dict[str, Any]:
        conf = _copied(conf)
        returned = await self.invoke(worker, "process_conf", conf)
        return dict(returned) if isinstance(returned, Mapping) else conf

    async def parse(self, worker: Worker, query: Query, overrides: Mapping[str, Any] | None = None) -> Parsed:
        hook, usual = worker.hook, worker.hook.conf
        try:
            conf = {**self.spec.conf, **(overrides or {})}
            computed = {key: await self._run(worker, value, query) for key, value in conf.items() if callable(value)}
            if overrides or computed:
                hook.conf = await self._processed(worker, conf | computed)
            results = self.spec.blank_results()
            returned = await self.invoke(worker, "parse", query, results)
            return self._finished(results, returned, hook.conf)
        finally:
            hook.conf = usual

    def _finished(self, results: Results, returned: Any, conf: dict[str, Any]) -> Parsed:
        try:
            if isinstance(returned, Mapping) and returned is not results:
                results.update(returned)
                results.success = getattr(returned, "success", results.success)
            rules, values = self.spec.rules(conf), plain_values(results, self.spec.wanted, self.spec.columns)
        except (WebmonError, KeyError, TypeError, ValueError, RecursionError) as error:
            raise HookFault(str(error).strip("'.")) from None
        return Parsed(bool(results.success), rules.apply(values) if results.success else values, rules)


def _copied(value: Any) -> Any:
    """Copies the containers only: a conf may hold a connection or a compiled pattern."""
    if type(value) is dict:
        return {key: _copied(each) for key, each in value.items()}
    return [_copied(each) for each in value] if type(value) is list else value

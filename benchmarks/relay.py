"""Adds latency on loopback: relay.py PORT UPSTREAM_PORT SECONDS."""

import asyncio
import sys
from contextlib import closing, suppress

port, upstream, delay = int(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3])


async def pump(reader, writer, seconds):
    with closing(writer), suppress(ConnectionError):
        while data := await reader.read(1 << 20):
            await asyncio.sleep(seconds)
            writer.write(data)
            await writer.drain()


async def relay(reader, writer):
    answers, requests = await asyncio.open_connection("127.0.0.1", upstream)
    await asyncio.gather(pump(reader, requests, delay), pump(answers, writer, 0))


async def main():
    await (await asyncio.start_server(relay, "127.0.0.1", port)).serve_forever()


asyncio.run(main())

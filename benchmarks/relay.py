"""Adds latency on loopback: relay.py PORT,PORT... UPSTREAM_PORT SECONDS."""

import asyncio
import sys
from contextlib import closing, suppress

ports, upstream, delay = sys.argv[1].split(","), int(sys.argv[2]), float(sys.argv[3])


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
    servers = [await asyncio.start_server(relay, "127.0.0.1", int(port)) for port in ports]
    await servers[-1].serve_forever()


asyncio.run(main())

"""These pass in plain Python, and in a component that has the `tcp` grant."""

import asyncio
import os
import socket
import unittest
import uuid

import anyio
import httpx

ORIGIN = os.environ["ORIGIN"]
ADDRESS = ("localhost", int(ORIGIN.rpartition(":")[2]))


def request(path, body=b""):
    return b"POST %b HTTP/1.0\r\nContent-Length: %d\r\n\r\n%b" % (path.encode(), len(body), body)


async def exchange(path, body=b""):
    reader, writer = await asyncio.open_connection(*ADDRESS)
    writer.write(request(path, body))
    await writer.drain()
    response = await reader.read()
    writer.close()
    await writer.wait_closed()
    return response.partition(b"\r\n\r\n")[2]


class SocketsTest(unittest.IsolatedAsyncioTestCase):
    def test_a_blocking_socket_has_options_and_a_timeout(self):
        with socket.create_connection(ADDRESS, timeout=60) as connection:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            connection.settimeout(0.02)
            self.assertRaises(TimeoutError, connection.recv, 1)
            connection.settimeout(None)
            connection.sendall(request("/mirror", b"back"))
            with connection.makefile("rb") as response:
                self.assertEqual(response.read()[-4:], b"back")

    async def test_a_large_body_crosses_a_stream(self):
        body = os.urandom(3_000_000)
        self.assertTrue(await exchange("/mirror", body) == body)

    async def test_streams_and_http_are_in_flight_together(self):
        path = f"/together?key={uuid.uuid4()}&count=3&say=met"
        async with httpx.AsyncClient(timeout=60) as client:
            *bodies, response = await asyncio.gather(
                exchange(path), exchange(path), client.get(ORIGIN + path)
            )
        self.assertEqual([*bodies, response.content], [b"met"] * 3)

    async def test_anyio_connects(self):
        async with await anyio.connect_tcp(*ADDRESS) as stream:
            await stream.send(request("/mirror", b"back"))
            self.assertEqual(b"".join([part async for part in stream])[-4:], b"back")

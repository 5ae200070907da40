"""These pass in plain Python and in a component alike."""

import asyncio
import os
import random
import unittest
import uuid

import httpx

ORIGIN = os.environ["ORIGIN"]


class SyncTest(unittest.TestCase):
    def setUp(self):
        self.client = self.enterContext(httpx.Client(base_url=ORIGIN, timeout=60))

    def test_a_request_arrives_whole(self):
        for origin in (ORIGIN, os.environ["SECURE"]):
            response = self.client.put(
                f"{origin}/echo/é", params={"q": "a b"}, json=[1], auth=("ada", "pw"), timeout=None
            )
            seen = response.json()
            self.assertEqual((response.reason_phrase, seen["method"]), ("OK", "PUT"))
            self.assertEqual((seen["path"], seen["body"]), ("/echo/%C3%A9?q=a+b", "[1]"))
            self.assertEqual(seen["headers"]["authorization"], "Basic YWRhOnB3")
            self.assertEqual(seen["headers"]["host"], origin.partition("//")[2])
            self.assertRegex(seen["headers"]["user-agent"], "^python-httpx")

    def test_bodies_of_any_size_cross_unchanged_whole_or_in_parts(self):
        generator = random.Random(1)
        for _ in range(12):
            parts = [generator.randbytes(int(2 ** generator.uniform(-1, 19))) for _ in range(4)]
            for content in (b"".join(parts), iter(parts)):
                echoed = self.client.post("/mirror", content=content).content
                self.assertTrue(echoed == b"".join(parts))

    def test_a_file_is_uploaded(self):
        body = self.client.post("/mirror", files={"file": ("a.txt", b"contents")}).text
        self.assertRegex(body, r'(?s)filename="a.txt".*\r\n\r\ncontents\r\n')

    def test_responses_without_a_body(self):
        self.assertEqual(self.client.head("/status?code=200").headers["content-length"], "8")
        self.assertEqual(self.client.get("/status?code=204").content, b"")

    def test_redirects_are_followed_on_request(self):
        url = "/redirect?code=307&to=/mirror"
        self.assertEqual(self.client.post(url, content="again").status_code, 307)
        response = self.client.post(url, content="again", follow_redirects=True)
        self.assertEqual((response.text, len(response.history)), ("again", 1))
        with self.assertRaises(httpx.TooManyRedirects):
            self.client.get("/redirect", follow_redirects=True)

    def test_compression_is_undone(self):
        for coding in ("gzip", "deflate"):
            self.assertEqual(
                self.client.get(f"/compressed?coding={coding}").text, "squeezed " * 1000
            )

    def test_cookies_are_kept(self):
        self.client.get("/cookies?a=1&b=2")
        self.assertEqual(self.client.get("/echo").json()["headers"]["cookie"], "a=1; b=2")

    def test_a_line_is_read_before_the_next_is_sent(self):
        gate = uuid.uuid4()
        with self.client.stream("GET", f"/drip?gate={gate}") as response:
            lines = response.iter_lines()
            self.assertEqual(next(lines), "first")
            self.client.get(f"/open?gate={gate}")
            self.assertEqual(list(lines), ["second"])

    def test_each_failure_has_its_own_exception(self):
        for url, timeout, exception in [
            (os.environ["CLOSED"], 60, httpx.ConnectError),
            (os.environ["MISNAMED"], 60, httpx.ConnectError),
            (os.environ["FULL"], httpx.Timeout(60, connect=0.05), httpx.ConnectTimeout),
            ("/silent", httpx.Timeout(60, read=0.05), httpx.ReadTimeout),
            ("/drip?gate=never", httpx.Timeout(60, read=0.2), httpx.ReadTimeout),
            ("/hangup", 60, httpx.RemoteProtocolError),
            ("ftp://127.0.0.1/", 60, httpx.UnsupportedProtocol),
        ]:
            with self.subTest(url), self.assertRaises(exception):
                self.client.get(url, timeout=timeout)
        with self.assertRaises(httpx.HTTPStatusError):
            self.client.get("/status?code=404").raise_for_status()
        with self.assertRaises(httpx.LocalProtocolError):
            self.client.get("/echo", headers={"x-line": "a\r\nb"})

    def test_a_body_that_is_cut_short_is_an_error(self):
        for framing in ("chunked=1", ""):
            gate = uuid.uuid4()
            with self.client.stream("GET", f"/cut?gate={gate}&{framing}") as response:
                self.client.get(f"/open?gate={gate}")
                self.assertRaises(httpx.RemoteProtocolError, response.read)


class AsyncTest(unittest.IsolatedAsyncioTestCase):
    async def asyncSetUp(self):
        self.client = await self.enterAsyncContext(httpx.AsyncClient(base_url=ORIGIN, timeout=60))

    async def test_requests_are_in_flight_together(self):
        for origin, count in ((ORIGIN, 100), (os.environ["SECURE"], 4)):
            url = f"{origin}/together?key={uuid.uuid4()}&count={count}"
            responses = await asyncio.gather(
                *(self.client.get(f"{url}&say={n}") for n in range(count))
            )
            self.assertEqual([int(response.text) for response in responses], list(range(count)))

    async def test_a_request_goes_on_beside_a_task_that_never_waits(self):
        request = asyncio.create_task(self.client.get("/status?code=200"))
        while not request.done():
            await asyncio.sleep(0)
        self.assertEqual(request.result().text, "as asked")

    async def test_bodies_are_streamed_both_ways(self):
        async def parts():
            for part in (b"a", b"b" * 300_000):
                await asyncio.sleep(0.001)
                yield part

        self.assertEqual(len((await self.client.post("/mirror", content=parts())).content), 300_001)
        gate = uuid.uuid4()
        async with self.client.stream("GET", f"/drip?gate={gate}") as response:
            lines = response.aiter_lines()
            self.assertEqual(await anext(lines), "first")
            second, _ = await asyncio.gather(anext(lines), self.client.get(f"/open?gate={gate}"))
            self.assertEqual(second, "second")

    async def test_a_request_that_is_given_up_leaves_the_client_usable(self):
        with self.assertRaises(TimeoutError):
            await asyncio.wait_for(self.client.get("/silent"), 0.05)
        with self.assertRaises(httpx.ReadTimeout):
            await self.client.get("/silent", timeout=httpx.Timeout(60, read=0.05))
        with self.assertRaises(httpx.ConnectError):
            await self.client.get(os.environ["CLOSED"])
        self.assertEqual((await self.client.get("/status?code=201")).status_code, 201)

    async def test_a_response_is_closed_while_another_task_reads_it(self):
        async with self.client.stream("GET", "/drip?gate=never") as response:
            parts = response.aiter_bytes()
            await anext(parts)
            reader = asyncio.ensure_future(anext(parts))
            await asyncio.sleep(0.01)
        with self.assertRaises(httpx.TransportError):
            await reader

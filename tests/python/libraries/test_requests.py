"""These pass in plain Python and in a component alike."""

import io
import os
import random
import unittest
import uuid
from concurrent.futures import ThreadPoolExecutor

import requests
import urllib3
from requests import exceptions

ORIGIN = os.environ["ORIGIN"]


class RequestsTest(unittest.TestCase):
    def setUp(self):
        self.session = self.enterContext(requests.Session())

    def test_a_request_arrives_whole(self):
        for origin in (ORIGIN, os.environ["SECURE"]):
            response = self.session.patch(
                f"{origin}/echo/é", params={"q": "a b"}, data={"a": "1"}, auth=("ada", "pw")
            )
            seen = response.json()
            self.assertEqual((response.reason, seen["method"]), ("OK", "PATCH"))
            self.assertEqual((seen["path"], seen["body"]), ("/echo/%C3%A9?q=a+b", "a=1"))
            self.assertEqual(seen["headers"]["authorization"], "Basic YWRhOnB3")
            self.assertEqual(seen["headers"]["host"], origin.partition("//")[2])
            self.assertEqual(dict(response.headers)["Content-Type"], "application/json")

    def test_bodies_of_any_size_cross_unchanged_whole_or_in_parts(self):
        generator = random.Random(2)
        for _ in range(8):
            parts = [generator.randbytes(int(2 ** generator.uniform(-1, 19))) for _ in range(4)]
            whole = b"".join(parts)
            for data in (whole, iter(parts), io.BytesIO(whole)):
                self.assertTrue(self.session.post(f"{ORIGIN}/mirror", data).content == whole)

    def test_responses_without_a_body(self):
        head = self.session.head(f"{ORIGIN}/status?code=200")
        self.assertEqual((head.headers["content-length"], head.content), ("8", b""))
        self.assertEqual(self.session.delete(f"{ORIGIN}/status?code=204").content, b"")

    def test_a_redirect_to_another_origin_loses_the_credentials(self):
        target = f"{os.environ['OTHER']}/echo"
        response = self.session.post(f"{ORIGIN}/redirect?to={target}", "body", auth=("a", "b"))
        self.assertEqual((response.url, response.json()["method"]), (target, "GET"))
        self.assertNotIn("authorization", response.json()["headers"])

    def test_compression_is_undone(self):
        for coding in ("gzip", "deflate"):
            response = self.session.get(f"{ORIGIN}/compressed?coding={coding}")
            self.assertEqual(response.text, "squeezed " * 1000)

    def test_cookies_are_kept(self):
        self.session.get(f"{ORIGIN}/cookies?a=1&b=2")
        self.assertEqual(self.session.get(f"{ORIGIN}/echo").json()["headers"]["cookie"], "a=1; b=2")

    def test_a_line_is_read_before_the_next_is_sent(self):
        gate = uuid.uuid4()
        lines = self.session.get(f"{ORIGIN}/drip?gate={gate}", stream=True).iter_lines()
        self.assertEqual(next(lines), b"first")
        self.session.get(f"{ORIGIN}/open?gate={gate}")
        self.assertEqual(list(lines), [b"second"])

    def test_each_failure_has_its_own_exception(self):
        for url, timeout, exception in [
            (os.environ["CLOSED"], 60, exceptions.ConnectionError),
            (os.environ["MISNAMED"], 60, exceptions.SSLError),
            (os.environ["FULL"], (0.05, 60), exceptions.ConnectTimeout),
            (f"{ORIGIN}/silent", (60, 0.05), exceptions.ReadTimeout),
            (f"{ORIGIN}/hangup", 60, exceptions.ConnectionError),
            (f"{ORIGIN}/redirect", 60, exceptions.TooManyRedirects),
            (f"{ORIGIN}/status?code=500", 60, exceptions.HTTPError),
        ]:
            with self.subTest(url):
                with self.assertRaises(exception) as raised:
                    self.session.get(url, timeout=timeout).raise_for_status()
                self.assertIs(type(raised.exception), exception)

    def test_a_body_that_is_cut_short_is_an_error(self):
        for framing in ("chunked=1", ""):
            gate = uuid.uuid4()
            response = self.session.get(f"{ORIGIN}/cut?gate={gate}&{framing}", stream=True)
            self.session.get(f"{ORIGIN}/open?gate={gate}")
            self.assertRaises(exceptions.ChunkedEncodingError, response.json)

    def test_a_pool_of_threads_gives_its_results(self):
        urls = [f"{ORIGIN}/status?code={code}" for code in (200, 404)]
        with ThreadPoolExecutor() as pool:
            self.assertEqual([r.status_code for r in pool.map(requests.get, urls)], [200, 404])
            failed = pool.submit(requests.get, os.environ["CLOSED"])
            self.assertIsInstance(failed.exception(), exceptions.ConnectionError)

    def test_urllib3_retries_even_a_post_that_found_no_server(self):
        with urllib3.PoolManager() as pool, self.assertRaises(Exception) as raised:
            pool.request("POST", os.environ["CLOSED"], body="a", retries=2)
        self.assertIsInstance(raised.exception, urllib3.exceptions.MaxRetryError)
        self.assertIsInstance(raised.exception.reason, urllib3.exceptions.NewConnectionError)

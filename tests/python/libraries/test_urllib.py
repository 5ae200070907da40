"""These pass in plain Python and in a component alike."""

import gzip
import http.client
import json
import os
import ssl
import unittest
import uuid
from urllib.error import HTTPError, URLError
from urllib.request import HTTPCookieProcessor, Request, build_opener, urlopen

ORIGIN = os.environ["ORIGIN"]


class UrllibTest(unittest.TestCase):
    def test_a_request_arrives_whole(self):
        for origin in (ORIGIN, os.environ["SECURE"]):
            request = Request(f"{origin}/echo?q=1", b"a=1", {"X-Name": "é"})
            with urlopen(request, context=ssl.create_default_context()) as response:
                self.assertEqual(response.headers.get_content_type(), "application/json")
                seen = json.load(response)
            self.assertEqual([seen["method"], seen["path"]], ["POST", "/echo?q=1"])
            self.assertEqual([seen["body"], seen["headers"]["x-name"]], ["a=1", "é"])

    def test_redirects_are_followed_and_cookies_kept(self):
        opener = build_opener(HTTPCookieProcessor())
        opener.open(f"{ORIGIN}/cookies?a=1&b=2").close()
        with opener.open(f"{ORIGIN}/redirect?to=/echo") as response:
            self.assertEqual(response.url, f"{ORIGIN}/echo")
            self.assertEqual(json.load(response)["headers"]["cookie"], "a=1; b=2")

    def test_compression_is_left_to_the_caller(self):
        with urlopen(f"{ORIGIN}/compressed?coding=gzip") as response:
            self.assertEqual(gzip.decompress(response.read()), b"squeezed " * 1000)

    def test_a_line_is_read_before_the_next_is_sent(self):
        gate = uuid.uuid4()
        with urlopen(f"{ORIGIN}/drip?gate={gate}") as response:
            self.assertEqual(response.readline(), b"first\n")
            urlopen(f"{ORIGIN}/open?gate={gate}").close()
            self.assertEqual(response.read(), b"second\n")

    def test_a_failure_to_connect_is_the_reason_of_a_url_error(self):
        for url, timeout, reason in [
            (os.environ["CLOSED"], 60, ConnectionRefusedError),
            (os.environ["MISNAMED"], 60, ssl.SSLCertVerificationError),
        ]:
            with self.subTest(url):
                with self.assertRaises(URLError) as raised:
                    urlopen(url, timeout=timeout)
                self.assertIsInstance(raised.exception.reason, reason)

    def test_later_failures_have_exceptions_of_their_own(self):
        self.assertRaises(TimeoutError, urlopen, f"{ORIGIN}/silent", timeout=0.5)
        self.assertRaises(http.client.RemoteDisconnected, urlopen, f"{ORIGIN}/hangup")
        with self.assertRaises(HTTPError) as raised:
            urlopen(f"{ORIGIN}/status?code=404")
        with raised.exception as error:
            self.assertEqual((error.reason, error.read()), ("Not Found", b"as asked"))
        gate = uuid.uuid4()
        with urlopen(f"{ORIGIN}/cut?gate={gate}") as response:
            urlopen(f"{ORIGIN}/open?gate={gate}").close()
            self.assertRaises(http.client.IncompleteRead, response.read)

    def test_one_connection_of_http_client_serves_many_requests(self):
        connection = http.client.HTTPConnection(ORIGIN.removeprefix("http://"))
        self.addCleanup(connection.close)
        for body, expected in [(None, b""), (b"whole", b"whole"), (iter([b"a", b"b"]), b"ab")]:
            connection.request("POST", "/mirror", body)
            self.assertEqual(connection.getresponse().read(), expected)

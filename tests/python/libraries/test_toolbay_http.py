"""These run only in a component: the SDK's own client, and what the libraries cannot do there."""

import asyncio
import os
import ssl
import tempfile
import unittest
import urllib.request

import httpx
import requests
from toolbay import Error, http

ORIGIN = os.environ["ORIGIN"]
SECURE = os.environ["SECURE"]


class OwnClientTest(unittest.TestCase):
    def test_it_sends_what_a_browser_would(self):
        seen = http.delete(f"{SECURE}/echo", params={"status": None, "q": "é"}).json()
        self.assertEqual((seen["method"], seen["path"]), ("DELETE", "/echo?q=%C3%A9"))
        self.assertEqual(seen["headers"]["accept"], "*/*")
        self.assertEqual(seen["headers"]["accept-encoding"], "gzip")
        ranged = http.get(f"{ORIGIN}/echo", headers={"Range": "bytes=1-"}).json()
        self.assertEqual(ranged["headers"]["accept-encoding"], "identity")

    def test_it_follows_redirects_and_undoes_compression(self):
        target = f"{SECURE}/compressed?coding=gzip"
        response = http.get(f"{ORIGIN}/redirect", params={"to": target})
        self.assertEqual((response.url, response.text), (target, "squeezed " * 1000))

    def test_a_large_body_crosses_unchanged(self):
        body = os.urandom(3_000_000)
        self.assertTrue(http.put(f"{ORIGIN}/mirror", body=body).body == body)

    def test_a_failure_names_the_url_and_the_cause(self):
        closed = os.environ["CLOSED"]
        with self.assertRaisesRegex(Error, f"{closed}/ failed: ConnectionRefused"):
            http.post(closed, body=bytes(3_000_000))
        with self.assertRaisesRegex(Error, "not a valid HTTP request: Forbidden"):
            http.get(f"{ORIGIN}/echo", headers={"Connection": "close"})


class LimitsTest(unittest.TestCase):
    def test_the_host_checks_a_certificate_whatever_the_plugin_says(self):
        misnamed = os.environ["MISNAMED"]
        self.assertRaises(requests.exceptions.SSLError, requests.get, misnamed, verify=False)
        self.assertRaises(httpx.ConnectError, httpx.get, misnamed, verify=False)

    def test_a_proxy_is_refused_rather_than_passed_by(self):
        proxies = {"http": os.environ["OTHER"], "https": os.environ["OTHER"]}
        for url in (f"{ORIGIN}/echo", f"{SECURE}/echo"):
            with self.assertRaisesRegex(OSError, "cannot choose a proxy"):
                requests.get(url, proxies=proxies)
            with self.assertRaisesRegex(OSError, "cannot choose a proxy"):
                urllib.request.build_opener(urllib.request.ProxyHandler(proxies)).open(url)
        with self.assertRaisesRegex(ValueError, "cannot choose a proxy"):
            httpx.get(ORIGIN, proxy=proxies["http"])

    def test_a_client_certificate_is_refused_rather_than_left_out(self):
        with self.assertRaisesRegex(ssl.SSLError, "client certificate"):
            ssl.create_default_context().load_cert_chain("client.pem")
        file = self.enterContext(tempfile.NamedTemporaryFile())
        with self.assertRaisesRegex(requests.exceptions.SSLError, "neither present nor pin"):
            requests.get(SECURE, cert=file.name)

    def test_a_wait_that_nothing_can_end_is_an_error(self):
        with self.assertRaisesRegex(RuntimeError, "Every task waits"):
            asyncio.run(asyncio.Event().wait())
